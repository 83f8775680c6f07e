"""A torch device named "second", which computes on the CPU and is as strict as a GPU.

Its tensors mix with no CPU tensor but scalars and indices, and have no ``numpy()``. With ``like_mps`` it also
has no float64 and none of the operations that Apple's back end lacks. A process can register it only once and
never remove it, so tests use it in a process of their own.
"""

import re

import torch
from torch.utils import backend_registration
from torch.utils._mode_utils import no_dispatch
from torch.utils._pytree import tree_leaves, tree_map

aten = torch.ops.aten
NAME = "second"

_INDEXING = (aten.index, aten.index_put, aten.index_put_, aten._index_put_impl_)
_TRANSFERS = (aten.copy_, aten._to_copy)
# What has no MPS kernel in native_functions.yaml of torch 2.7, the lowest that we accept, less the exotic.
_NOT_ON_MPS = re.compile(
    r"""_?(
    adaptive_(avg|max)_pool3d | avg_pool3d | max_pool3d_with_indices | max_unpool.d | fractional_max_pool.d
    | upsample_(bicubic2d_aa | bilinear2d_aa_backward | nearest3d | trilinear3d)
    | grid_sampler_(2d_backward|3d) | col2im | channel_shuffle | native_group_norm_backward | cdist_backward
    | kthvalue | mode | nanmedian | cummax | cummin | logcumsumexp | unique | unique_dim | nonzero_static
    | pdist_forward | segment_reduce
    | take | put | index_copy | index_reduce | erfc | frexp | gcd | lcm | hardshrink | heaviside | igammac?
    | special_(erfcx | i0e | i1e | log_ndtr | ndtri | \w*bessel_[ijky][01]) | logspace | vdot
    | binomial | cauchy | geometric | log_normal | poisson | standard_gamma | sample_dirichlet
    | linalg_(eigh? | eigvals | lstsq | qr | lu | lu_solve | matrix_exp) | cholesky_(inverse|solve) | geqrf
    )(_backward|_)?""",
    re.VERBOSE,
)
_PRODUCTS = (aten.addmm, aten.addbmm, aten.baddbmm, aten.addr)
_FACTORIES = (
    "empty.memory_format empty_strided arange arange.start arange.start_step eye eye.m linspace logspace "
    "fft_fftfreq fft_rfftfreq hann_window hann_window.periodic tril_indices triu_indices"
)


class Remote(torch.Tensor):
    """``local`` is the CPU tensor that holds its values."""

    like_mps = False
    __torch_function__ = torch._C._disabled_torch_function_impl

    @staticmethod
    def __new__(cls, local):
        if cls.like_mps and local.dtype in (torch.float64, torch.complex128):
            raise TypeError("MPS has no float64")
        layout = {"strides": local.stride(), "storage_offset": local.storage_offset(), "dtype": local.dtype}
        tensor = torch.Tensor._make_wrapper_subclass(cls, local.shape, device=torch.device(NAME, 0), **layout)
        tensor.local = local
        return tensor

    def __repr__(self):
        return f"Remote({self.local})"

    def tolist(self):
        return self.local.tolist()

    def numpy(self, force=False):
        if not force:
            raise TypeError(f"can't convert a {NAME} tensor to numpy")
        return self.local.detach().numpy()

    @classmethod
    def __torch_dispatch__(cls, operation, types, args=(), kwargs=None):
        return _compute(operation, args, kwargs or {})


def _lack_of_mps(family, args):
    """The conditions are those that torch's MPS kernels check."""
    if _NOT_ON_MPS.fullmatch(family.__name__):
        return family.__name__
    if family in (aten._adaptive_avg_pool2d, aten.adaptive_max_pool2d):
        pairs = list(zip(args[0].shape[-2:], args[1], strict=True))
        if not (all(old % new == 0 for old, new in pairs) or all(new % old == 0 for old, new in pairs)):
            return "adaptive pooling between sizes that do not divide: use fitting.target.area_resize"
    if family is aten.grid_sampler_2d and (args[2] == 2 or args[3] == 1):
        return "bicubic grid_sample, nor its border: use fitting.target.sample_at"
    if family in _PRODUCTS and not args[1].is_floating_point():
        return "products of integers"
    return None


def _check(operation, args, kwargs):
    family = operation.overloadpacket
    if Remote.like_mps and (lack := _lack_of_mps(family, args)):
        raise NotImplementedError(f"MPS has no {lack}")
    if kwargs.get("generator") is not None:
        raise RuntimeError(f"{operation} was given a CPU generator")
    if family in _TRANSFERS:
        return
    local = [
        tensor
        for tensor in tree_leaves((args[:1], args[2:]) if family in _INDEXING else (args, kwargs))
        if isinstance(tensor, torch.Tensor) and not isinstance(tensor, Remote) and not tensor._is_zerotensor()
    ]
    if any(tensor.dim() or (operation._schema.is_mutable and tensor is args[0]) for tensor in local):
        raise RuntimeError(f"Expected all tensors to be on the same device in {operation}")


def _compute(operation, args, kwargs):
    _check(operation, args, kwargs)
    leaving = kwargs.get("device") is not None and torch.device(kwargs["device"]).type != NAME
    kwargs = kwargs if kwargs.get("device") is None else {**kwargs, "device": torch.device("cpu")}
    given = {}

    def unwrap(value):
        if not isinstance(value, torch.Tensor):
            return value
        if value._is_zerotensor():
            return torch.zeros(value.shape, dtype=value.dtype)
        local = value.local if isinstance(value, Remote) else value
        given[id(local)] = value
        return local

    def wrap(value):
        if not isinstance(value, torch.Tensor):
            return value
        if not (operation._schema.is_mutable and id(value) in given):
            return value if leaving else Remote(value)
        changed = given[id(value)]
        if (changed.shape, changed.stride()) != (value.shape, value.stride()):
            with no_dispatch():
                changed.data = Remote(value)
        return changed

    return tree_map(wrap, operation(*tree_map(unwrap, args), **tree_map(unwrap, kwargs)))


def register():
    """Returns what must be kept alive for the device to go on working."""

    class Module(backend_registration._DummyBackendModule):
        def get_amp_supported_dtype(self):
            return [torch.float16]

    backend_registration._setup_privateuseone_for_python_backend(NAME, Module())
    library = torch.library.Library("aten", "IMPL")
    for name in _FACTORIES.split():
        family, _, overload = name.partition(".")
        library.impl(name, _factory(getattr(getattr(aten, family), overload or "default")), "PrivateUse1")
    library.impl("_copy_from", _copy, "PrivateUse1")
    torch.tensor, torch.as_tensor = _uploading(torch.tensor), _uploading(torch.as_tensor)
    torch.autograd.set_multithreading_enabled(False)
    return library


def _factory(operation):
    def make(*args, pin_memory=None, **kwargs):
        return _compute(operation, args, {**kwargs, "device": NAME})

    return make


def _copy(source, destination, non_blocking=False):
    getattr(destination, "local", destination).copy_(getattr(source, "local", source))
    return destination


def _uploading(constructor):
    """torch builds these on the device with dispatch turned off, which a Python device cannot follow."""

    def construct(data, dtype=None, device=None, **options):
        if device is None or torch.device(device).type != NAME:
            return constructor(data, dtype=dtype, device=device, **options)
        if isinstance(data, torch.Tensor):
            return data.to(device, dtype)
        tensor = constructor(data, dtype=dtype).to(device)
        return tensor.requires_grad_() if options.get("requires_grad") else tensor

    return construct
