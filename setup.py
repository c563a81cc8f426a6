from setuptools import find_packages, setup

setup(
    name="morphmt",
    version="0.1.0",
    description="Translation into morphologically rich languages, and system combination",
    license="MIT",
    python_requires=">=3.10,<3.13",
    packages=find_packages(include=["fairseq_plugins*"]),
    package_data={"": ["page/*", "*.json", "*.txt"]},
    install_requires=[
        "fairseq-fixed>=0.12.3.1",
        "jinja2>=3",
        "kenlm>=0.2",
        "numba>=0.59",
        "numpy>=1.24",
        "omegaconf>=2.0",
        "pyyaml>=6",
        "rapidfuzz>=3",
        "regex>=2023.1",
        "sacrebleu>=2.4",
        "sacremoses>=0.1",
        "scipy>=1.10",
        "sentencepiece>=0.2",
        "torch>=2.6",
        "tqdm>=4.60",
    ],
    extras_require={
        "dev": [
            "hypothesis",
            "import-linter",
            "mypy",
            "playwright",
            "pytest",
            "ruff",
            "subword-nmt",
        ]
    },
    entry_points={"console_scripts": ["morphmt = fairseq_plugins.cli.main:main"]},
)
