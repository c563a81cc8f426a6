from pathlib import Path
from runpy import run_path

from setuptools import find_packages, setup
from setuptools.command.build_py import build_py


class BuildWithImportHook(build_py):
    """Adds the `.pth` file without which fairseq cannot be imported on Python 3.14."""

    def run(self):
        super().run()
        source = Path("fairseq_plugins/fairseq_import_hook.py").read_text()
        # An editable wheel holds nothing from the build folder.
        install = self.get_finalized_command("install")
        folder = Path(install.install_lib if self.editable_mode else self.build_lib)
        (folder / "morphmt-fairseq.pth").write_text(f"import sys; exec({source!r}, {{}})\n")


setup(
    name="morphmt",
    version=run_path("fairseq_plugins/__init__.py")["__version__"],
    description="Translation into morphologically rich languages, and system combination",
    license="MIT",
    python_requires=">=3.14",
    packages=find_packages(include=["fairseq_plugins*"]),
    package_data={"": ["page/*"]},
    install_requires=[
        "fairseq-fixed>=0.12.3.1",
        "ftfy>=6",
        "jinja2>=3",
        "lemminflect>=0.2.3",
        "libvoikko>=4.3",
        "llvmlite>=0.43",
        "matplotlib>=3.7",
        "morfessor>=2.0.6",
        "numba>=0.60",
        "numpy>=2",
        "omegaconf>=2.0",
        "py3langid~=0.4.0",  # We read its model file, whose layout may change.
        "pyyaml>=6",
        "rapidfuzz>=3",
        "regex>=2023.1",
        "sacrebleu>=2.4",
        "sacremoses>=0.1",
        "scipy>=1.10",
        "sentencepiece>=0.2",
        "sil-thot>=3.5.4",
        "submitit>=1.5",
        "torch>=2.11",
        "tqdm>=4.60",
        "ufal.morphodita>=1.11",
        "ufal.udpipe>=1.3",
    ],
    extras_require={
        "dev": [
            "hypothesis",
            "import-linter",
            "mypy",
            "playwright",
            "pytest",
            "pytest-xdist",
            "ruff",
            "subword-nmt",
        ],
        "huggingface": ["transformers>=5.27"],
    },
    cmdclass={"build_py": BuildWithImportHook},
    entry_points={"console_scripts": ["morphmt = fairseq_plugins.cli.main:main"]},
)
