"""Rebuilds a recorded operator call: its tensors, its overload and its arguments."""

from __future__ import annotations

import re
from collections.abc import Callable
from functools import partial
from typing import Any

import torch

Call = Callable[[], object]

# The spellings of traces that differ from PyTorch's own.
DTYPE_NAMES = {
    "long int": "int64",
    "long long": "int64",
    "short int": "int16",
    "signed char": "int8",
    "char": "int8",
    "unsigned char": "uint8",
    "byte": "uint8",
    "bf16": "bfloat16",
    "fp16": "float16",
    "fp32": "float32",
}

# Where the query, the mask and the causal flag stand in PyTorch's attention operators.
ATTENTION: dict[str, tuple[int, int | None, int]] = {
    "aten::scaled_dot_product_attention": (0, 3, 5),
    "aten::_scaled_dot_product_flash_attention": (0, None, 4),
    "aten::_scaled_dot_product_efficient_attention": (0, 3, 6),
    "aten::_scaled_dot_product_cudnn_attention": (0, 3, 6),
    "aten::_scaled_dot_product_flash_attention_backward": (1, None, 11),
    "aten::_scaled_dot_product_efficient_attention_backward": (1, 4, 11),
    "aten::_scaled_dot_product_cudnn_attention_backward": (1, 8, 14),
}


class ReplayError(Exception):
    """The call cannot be rebuilt here."""


def find_dtype(recorded: str) -> torch.dtype:
    name = re.sub(r"^(c10::|dt_)", "", recorded.lower())
    dtype = vars(torch).get(DTYPE_NAMES.get(name, name))
    if not isinstance(dtype, torch.dtype):
        raise ReplayError(f"unknown data type {recorded!r}")
    return dtype


def make_tensor(spec: dict[str, Any], device: torch.device) -> torch.Tensor:
    """A tensor with the recorded shape and strides, filled with values of its type."""
    shape, strides, dtype = spec["shape"], spec["strides"], find_dtype(spec["dtype"])
    if len(strides) != len(shape):
        strides = torch.empty(shape, device="meta").stride()
    reach = sum((size - 1) * stride for size, stride in zip(shape, strides))
    length = 0 if 0 in shape else reach + 1
    if dtype.is_floating_point:
        drawn = dtype if dtype.itemsize > 1 else torch.float16
        storage = torch.randn(length, dtype=drawn, device=device).to(dtype)
    elif dtype == torch.bool:
        storage = torch.rand(length, device=device) < 0.5
    else:
        # Zero is valid wherever an integer is an index.
        storage = torch.zeros(length, dtype=dtype, device=device)
    return storage.as_strided(shape, strides)


def make_value(value: Any, device: torch.device) -> Any:
    if isinstance(value, dict):
        return make_tensor(value, device)
    if isinstance(value, list):
        return [make_value(item, device) for item in value]
    return value


def make_arguments(entry: dict[str, Any], device: torch.device) -> list[Any]:
    described = entry["replay_ir"]["list_pos_args"] + entry["replay_ir"]["list_kwargs"]
    values = [make_value(argument["value"], device) for argument in described]
    # PyTorch records a Python number in a tensor's place as a tensor without dimensions.
    for index, value in enumerate(values[1:], 1):
        if torch.is_tensor(value) and value.dim() == 0 and value.dtype == torch.float64:
            values[index] = value.cpu()
    return values


def fits(kind: str, value: Any) -> bool:
    if value is None:
        return kind.startswith("Optional")
    if "List[" in kind:
        return isinstance(value, list)
    if "Tensor" in kind:
        return isinstance(value, torch.Tensor)
    return not torch.is_tensor(value) and not isinstance(value, list)


def bind(overload: Any, values: list[Any]) -> Call | None:
    """The overload applied to the values, if its signature takes them."""
    parameters = overload._schema.arguments
    if len(values) > len(parameters):
        return None
    positional, keyword = [], {}
    for parameter, value in zip(parameters, values + [None] * len(parameters)):
        kind = str(parameter.type)
        if value is None and parameter.has_default_value():
            if parameter.kwarg_only:
                continue
            value = parameter.default_value
        elif not fits(kind, value):
            return None
        if parameter.kwarg_only:
            keyword[parameter.name] = value
        else:
            positional.append(value)
    return partial(overload, *positional, **keyword)


def operator_call(name: str, values: list[Any]) -> Call:
    """Looks the name up among PyTorch's operators. It is never run as code."""
    parts = re.fullmatch(r"(?!__)(\w+)::(?!__)(\w+)", name)
    packet = parts and getattr(getattr(torch.ops, parts[1]), parts[2], None)
    if packet is None or not hasattr(packet, "overloads"):
        raise ReplayError(f"no operator {name!r} is registered; try --import with its library")
    overloads = [getattr(packet, overload) for overload in packet.overloads()]
    overloads.sort(key=lambda overload: abs(len(overload._schema.arguments) - len(values)))
    for overload in overloads:
        if call := bind(overload, values):
            return call
    raise ReplayError(f"no overload of {name!r} takes the recorded arguments")


def attention_call(name: str, values: list[Any]) -> Call:
    """The same attention through the public function, which picks a kernel for the device."""
    first, mask, causal = ATTENTION[name]
    backward = name.endswith("_backward")
    values = values + [None] * causal
    query, key, value = (tensor.requires_grad_(backward) for tensor in values[first : first + 3])
    options: dict[str, Any] = {"is_causal": bool(values[causal])}
    if mask is not None and torch.is_tensor(values[mask]) and not options["is_causal"]:
        options["attn_mask"] = values[mask]
    if query.shape[-3] != key.shape[-3]:
        options["enable_gqa"] = True
    forward = partial(torch.nn.functional.scaled_dot_product_attention, query, key, value, **options)
    if not backward:
        return forward
    return partial(torch.autograd.grad, forward(), (query, key, value), values[0], retain_graph=True)


def build_call(entry: dict[str, Any], device: torch.device) -> tuple[Call, bool]:
    """The call, and whether it is the recorded operator itself and not its public equivalent."""
    name, values = entry["op_name"], make_arguments(entry, device)
    # The fused attention kernels exist on GPUs only, and a backward pass needs its forward's results.
    private = name.startswith("aten::_")
    if name in ATTENTION and (not private or device.type != "cuda" or name.endswith("_backward")):
        return attention_call(name, values), not private
    if name == "aten::max_pool2d_with_indices_backward":
        # Its last argument says where each maximum was, in a form that differs between devices.
        values[7] = torch.ops.aten.max_pool2d_with_indices(*values[1:7])[1]
    return operator_call(name, values), True
