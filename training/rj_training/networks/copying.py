"""Copies of a user's module, here or in another process, that share nothing with it and leave it as it was."""

import contextlib
import copy
import functools
import gc
import io
import itertools
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from types import CellType, FunctionType, MethodType
from typing import Any, TypeGuard

import cloudpickle
import torch
from torch import nn
from torch.nn.utils import parametrize
from torch.overrides import TorchFunctionMode

from rj_env.errors import InputError

_COMPILED = "_orig_mod"  # what torch.compile's wrapper calls the module inside it; torch has no public way to get that
_CONTAINERS = (nn.Module, dict, list, tuple, set, functools.partial, CellType, MethodType)
_CPU = torch.device("cpu")
_LOCK = threading.RLock()


def copied(module: nn.Module) -> nn.Module:
    """A copy to play with: in evaluation mode, in float32 on the CPU, and without `torch.compile` or `DataParallel`."""
    with torch.inference_mode(False), torch.no_grad():
        clone = _unwrapped(deep_copy(module, to_cpu=True)).to(_CPU).float()
        clone.eval()  # a user's own `train` may return nothing
        for part in reversed(list(filter(parametrize.is_parametrized, clone.modules()))):
            _fix_parametrized_weights(part)
    return clone


def deep_copy(module: nn.Module, *, to_cpu: bool = False) -> nn.Module:
    """`copy.deepcopy` shares functions, so that a lambda over the module's layers would go on calling the originals."""
    held = _held_by(module)
    memo: dict[int, Any] = {id(each): _CPU for each in held if to_cpu and isinstance(each, torch.device)}
    cells = {id(each): each for each in held if isinstance(each, CellType) and any(map(_is_torchs, _held_by(each)))}
    memo |= {key: CellType() for key in cells}
    functions = [each for each in held if _is_users_function(each)]
    for old in functions:
        closure = tuple(memo.get(id(cell), cell) for cell in old.__closure__ or ())
        memo[id(old)] = FunctionType(old.__code__, old.__globals__, closure=closure)
    with _Detaching(to_cpu), torch.no_grad():
        clone = copy.deepcopy(module, memo)
        for key, cell in cells.items():
            memo[key].cell_contents = copy.deepcopy(cell.cell_contents, memo)
        for old in functions:
            new = memo[id(old)]
            new.__defaults__, new.__kwdefaults__ = copy.deepcopy((old.__defaults__, old.__kwdefaults__), memo)
            vars(new).update(vars(old))
    return clone


def on_cpu() -> contextlib.AbstractContextManager[Any]:
    """Inside, this thread's new tensors are on the CPU, as a copy is, whatever torch's default device."""
    return contextlib.nullcontext() if torch.get_default_device() == _CPU else _CPU  # setting it slows every step


def name_of(module: nn.Module) -> str:
    """The name of its class or, if it is scripted or wrapped, of the original's."""
    return getattr(module, "original_name", type(module).__name__)


def load_weights(module: nn.Module, weights: Mapping[str, Any]) -> None:
    """`load_state_dict`, whichever parts `torch.compile` wraps here or wrapped where the weights come from."""
    own = {key.replace(f"{_COMPILED}.", ""): key for key in module.state_dict()}
    module.load_state_dict({own.get(key.replace(f"{_COMPILED}.", ""), key): each for key, each in weights.items()})


def _unwrapped(module: nn.Module) -> nn.Module:
    module = getattr(module, _COMPILED, module)
    if isinstance(module, nn.DataParallel | nn.parallel.DistributedDataParallel):
        return _unwrapped(module.module)
    for name, part in module.named_children():
        if (plain := _unwrapped(part)) is not part:
            setattr(module, name, plain)
    return module


def _fix_parametrized_weights(layer: Any) -> None:
    """They cannot be pickled. torch's `remove_parametrizations` would change a class that the original shares."""
    weights = {name: getattr(layer, name) for name in layer.parametrizations}
    layer.__class__ = parametrize.type_before_parametrizations(layer)
    del layer.parametrizations
    for name, weight in weights.items():
        layer.register_parameter(name, nn.Parameter(weight))


def _held_by(root: object) -> list[Any]:
    """`root`, and all that it holds through modules, containers, closures and default arguments."""
    found, waiting = {}, [root]
    while waiting:
        if id(each := waiting.pop()) not in found:
            found[id(each)] = each
            if _is_users_function(each):
                waiting += [each.__closure__, each.__defaults__, each.__kwdefaults__]
            elif isinstance(each, _CONTAINERS):
                waiting += gc.get_referents(each)
    return list(found.values())


def _is_users_function(thing: object) -> TypeGuard[FunctionType]:
    """One that may hold something: by a closure or a default argument."""
    if not isinstance(thing, FunctionType) or str(thing.__globals__.get("__name__")).startswith("torch."):
        return False
    return bool(thing.__closure__) or any(map(_is_torchs, _held_by((thing.__defaults__, thing.__kwdefaults__))))


def _is_torchs(thing: object) -> bool:
    return isinstance(thing, nn.Module | torch.Tensor | torch.device)


class _Detaching(TorchFunctionMode):
    """torch refuses to deep-copy a tensor that it has computed, such as an activation that a module keeps."""

    def __init__(self, to_cpu: bool) -> None:
        self.to_cpu = to_cpu

    def __torch_function__(
        self, func: Callable[..., Any], types: Any, args: Sequence[Any] = (), kwargs: Mapping[str, Any] | None = None
    ) -> Any:
        if func is not torch.Tensor.__deepcopy__:
            return func(*args, **(kwargs or {}))
        clone = args[0].detach().clone()
        return clone.to(_CPU, torch.float32 if clone.is_floating_point() else None) if self.to_cpu else clone


class ApartFrom(TorchFunctionMode):
    """Refuses any use of the module's own tensors, by which its copy would change as it learns."""

    def __init__(self, module: nn.Module) -> None:
        self.module = module
        self.names = {
            id(each): name for name, each in itertools.chain(module.named_parameters(), module.named_buffers())
        }

    def __torch_function__(
        self, func: Callable[..., Any], types: Any, args: Sequence[Any] = (), kwargs: Mapping[str, Any] | None = None
    ) -> Any:
        if names := [self.names[id(each)] for each in _held_by((args, kwargs)) if id(each) in self.names]:
            raise InputError(
                f"A copy of {name_of(self.module)} still uses the original's {names[0]}, as through a global variable, "
                "and would change as that learns. Reach every layer through self."
            )
        return func(*args, **(kwargs or {}))


def pickled(module: nn.Module) -> bytes:
    """For another process. Classes that cannot be imported travel along."""
    content = io.BytesIO()
    _Pickler(content).dump(module)
    return content.getvalue()


def unpickled(content: bytes) -> nn.Module:
    with classes_untouched():
        return cloudpickle.loads(content)


@contextlib.contextmanager
def classes_untouched() -> Iterator[None]:
    """cloudpickle writes a class that it loads over the original, which then reads stale copies of its globals.

    It has no option against that, and SB3 calls it for us. It finds the original in a private table, and with that
    set aside it makes a second class instead.
    """
    with _LOCK:
        table = cloudpickle.cloudpickle._DYNAMIC_CLASS_TRACKER_BY_ID
        cloudpickle.cloudpickle._DYNAMIC_CLASS_TRACKER_BY_ID = {}
        try:
            yield
        finally:
            cloudpickle.cloudpickle._DYNAMIC_CLASS_TRACKER_BY_ID = table


class _Pickler(cloudpickle.Pickler):
    def reducer_override(self, obj: Any) -> Any:
        if not isinstance(obj, torch.jit.ScriptModule):
            return super().reducer_override(obj)
        content = io.BytesIO()
        torch.jit.save(obj, content)
        return torch.jit.load, (io.BytesIO(content.getvalue()),)
