"""The contrast test suite: does a system convey morphology, and does it do so consistently?"""
