"""Choose the first sandbox that passes its trial on this system."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from pathlib import Path

from backprop_kit.grader.code.sandbox.native import NativeSandbox
from backprop_kit.grader.code.sandbox.processes import Sandbox
from backprop_kit.grader.code.sandbox.unconfined import Unconfined
from backprop_kit.grader.core.errors import GraderError

VARIABLE = "BACKPROP_KIT_SANDBOX"  # for the front ends that have no option


def _wasm(memory: int, private: Sequence[Path]) -> Sandbox:
    from backprop_kit.grader.code.sandbox.wasm.sandbox import WasmSandbox

    return WasmSandbox(memory)  # it is shown no folder, so none needs hiding


_KINDS: dict[str, Callable[[int, Sequence[Path]], Sandbox]] = {
    "native": NativeSandbox,
    "wasm": _wasm,
}
_protections: dict[tuple[str, bool], str] = {}  # what this process has last proved


class SandboxChoice:
    """The likeliest sandbox starts at once, and is waited for only when it is needed.

    `wanted` names the only one that will do. `trusted` lets code run unconfined as a last resort.
    """

    def __init__(self, memory: int, private: Sequence[Path], trusted: bool, wanted: str) -> None:
        self._key = wanted, trusted
        wanted = wanted or os.environ.get(VARIABLE, "")
        if wanted not in ("", *_KINDS):
            raise GraderError(f"There is no sandbox {wanted!r}; choose {' or '.join(_KINDS)}.")
        self._faults: list[str] = []
        self._way_out = "" if wanted == "wasm" else "To run it with no guards, give --unconfined."
        self._candidates = self._started(memory, private, trusted, wanted)
        self._sandbox = next(self._candidates, None)
        self._is_proved = False

    def _started(
        self, memory: int, private: Sequence[Path], trusted: bool, wanted: str
    ) -> Iterator[Sandbox]:
        for name in [wanted] if wanted else _KINDS:
            try:
                yield _KINDS[name](memory, private)
            except GraderError as fault:
                self._faults.append(str(fault))
        if trusted and wanted != "wasm":
            yield Unconfined(memory, " ".join(self._faults))

    def proved(self) -> Sandbox:
        while self._sandbox and not self._is_proved:
            try:
                self._sandbox.prove()
                self._is_proved, _protections[self._key] = True, self._sandbox.protection
            except GraderError as fault:
                self._faults.append(str(fault))
                self._sandbox.close()
                self._sandbox = next(self._candidates, None)
        if not self._sandbox:
            raise GraderError(" ".join(["No code was run.", *self._faults, self._way_out]).strip())
        return self._sandbox

    def close(self) -> None:
        if self._sandbox:
            self._sandbox.close()


def protection(wanted: str = "", trusted: bool = False) -> str:
    """One line that says which guards are in force. GraderError if code would be refused."""
    if (wanted, trusted) not in _protections:
        with closing(SandboxChoice(1 << 30, (), trusted, wanted)) as choice:
            choice.proved()
    return f"Protection: {_protections[wanted, trusted]}"
