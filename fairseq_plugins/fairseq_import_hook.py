"""Lets fairseq be imported with Python 3.14 and PyTorch 2.16, which are newer than it is.

fairseq's commands import it before they read `--user-dir`. So `setup.py` installs this source as a
`.pth` file, which Python runs at its start. It must stay small, and import nothing of morphmt:
fairseq does not load a `--user-dir` whose package has been imported already.
"""

import sys


class FairseqMender:
    """An import finder that finds nothing itself, and mends one module as that is loaded."""

    def find_spec(self, name: str, path: object, target: object = None) -> object:
        if name != "fairseq.dataclass.utils":
            return None
        from importlib.machinery import PathFinder
        from types import ModuleType, NoneType
        from typing import Any, Union, cast

        import torch

        # fairseq compiles a few helpers with TorchScript, which is gone. They run as they are.
        vars(torch.jit).setdefault("script", lambda function: function)
        spec = cast(Any, PathFinder.find_spec(name, cast(Any, path)))
        load = spec.loader.exec_module

        def load_and_mend(module: ModuleType) -> None:
            load(module)
            interpret = module.interpret_dc_type

            def interpret_dc_type(field_type: Any) -> Any:
                """fairseq knows `Optional[str]` by how it printed before it became `str | None`."""
                is_union = isinstance(field_type, cast(Any, Union))
                if is_union and NoneType in field_type.__args__:
                    return field_type.__args__[0]
                return interpret(field_type)

            vars(module)["interpret_dc_type"] = interpret_dc_type

        spec.loader.exec_module = load_and_mend
        return spec


sys.meta_path.insert(0, FairseqMender())  # type: ignore[arg-type]
