"""The program that each guest starts with. It asks the host for the modules to import."""

import gc
import marshal
import os
import sys
from importlib import import_module
from importlib.machinery import ModuleSpec
from types import CodeType, ModuleType


class Bundle:
    """Modules by name, each with its file's name and its source or compiled code."""

    def __init__(self, modules: dict[str, tuple[str, bytes]]) -> None:
        self.modules = modules

    def find_spec(self, name: str, path: object, target: object = None) -> ModuleSpec | None:
        if name not in self.modules:
            return None
        spec = ModuleSpec(name, self, origin=self.modules[name][0])  # type: ignore[arg-type]
        spec.has_location = True
        folder, file = os.path.split(self.modules[name][0])
        spec.submodule_search_locations = [folder] if file.startswith("__init__.") else None
        return spec

    def get_code(self, name: str) -> CodeType:
        file, content = self.modules[name]
        if file.endswith(".py"):
            return compile(content, file, "exec")
        code: CodeType = marshal.loads(content)
        return code

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        exec(self.get_code(module.__name__), vars(module))


if __name__ == "__main__":
    _, scratch, module, function = sys.argv
    gc.disable()  # until the imports are done, which leave no garbage
    os.chdir(scratch)
    sys.meta_path.insert(0, Bundle(marshal.loads(import_module("_host").call(b""))))
    getattr(import_module(module), function)()
