from collections.abc import Sequence

import torch

from .._refusals import skip
from .._workers import die
from .base import Operand, Result
from .for_torch import Torch, label_of

# A copy keeps its address modulo this, since kernels choose their vectors by alignment.
_ALIGNMENT = 256


class TorchDevice(Torch):
    """Copies each arena to a device, with its gaps and poison, and back again to be checked."""

    def __init__(self, device: torch.device) -> None:
        super().__init__()
        self._runtime = torch.get_device_module(device)
        if not self._runtime.is_available():
            skip(f"there is no {device.type} device")
        self.device = torch.empty(0, device=device).device
        if self.device.index is not None:
            self._runtime.set_device(self.device)
        self._copies: list[tuple[torch.Tensor, torch.Tensor]] = []

    def begin(self, operands: Sequence[Operand | None]) -> None:
        self._copies.clear()

    def flat(self, memory: memoryview, dtype: torch.dtype, first: int) -> tuple[torch.Tensor, int]:
        host = torch.frombuffer(memory, dtype=torch.uint8)
        whole = torch.empty(
            (len(host) // _ALIGNMENT + 2) * _ALIGNMENT, dtype=torch.uint8, device=self.device
        )
        lead = (host.data_ptr() - whole.data_ptr()) % _ALIGNMENT
        self._copies.append((host, whole[lead : lead + len(host)].copy_(host)))
        return whole.view(dtype), lead // dtype.itemsize + first

    def wrap(self, operand: Operand) -> torch.Tensor:
        return self.view(operand)

    def holds(self, tensor: torch.Tensor) -> bool:
        return tensor.device == self.device

    def result(self, value: object) -> Result:
        tensor = self.checked(value)
        home = tensor.data_ptr()
        for host, copy in self._copies:
            if 0 <= home - copy.data_ptr() < len(copy):
                home += host.data_ptr() - copy.data_ptr()
                break
        # This waits for the current stream alone, as the kernel's caller would. Work that was left
        # on another stream has then not been done.
        on_host = tensor.detach().to("cpu", copy=True)
        label = label_of(tensor)
        # The blocks are kept too, so that a later result does not get the same addresses.
        owner = (tensor, on_host, [host for host, _ in self._copies])
        return Result(owner, label, on_host.shape, on_host.stride(), on_host.data_ptr(), home)

    def finish(self) -> None:
        for host, copy in self._copies:
            host.copy_(copy)
        self._runtime.synchronize()
        self._copies.clear()

    def recover(self) -> None:
        try:
            self._runtime.synchronize()
        except RuntimeError as error:
            # After a fault on the device, nothing works until the process is started again.
            die(error)
