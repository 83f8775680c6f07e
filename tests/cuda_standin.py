"""Stands in for NVIDIA's driver library, so that the real launcher can run where there is no GPU.

Its functions are called through ctypes as the library's are. It keeps the library's rules on initialising, on
contexts and on handles. Given PTX, it compiles for the CPU the LLVM assembly that the PTX was made from, and
a launch runs that for each thread in turn. The "device" is the CPU.
"""

import ctypes
import itertools
import re
import threading
from ctypes import CFUNCTYPE, POINTER, c_char_p, c_int, c_int64, c_uint, c_void_p

import torch

from shaderfit.backends import cuda
from shaderfit.backends.cuda import driver, ptx
from shaderfit.backends.cuda.machine import Card
from shaderfit.backends.native import jit

INVALID_VALUE, NOT_INITIALIZED, INVALID_CONTEXT, INVALID_PTX, INVALID_HANDLE = 1, 3, 201, 218, 400
OUT_OF_MEMORY, OUT_OF_RESOURCES = 2, 701
# Handles need all 64 bits, so that one which is passed as an int is noticed.
CONTEXT, STREAM = 0x7F12_0000_0010, 0x7F12_0000_0020
_HANDLE, _OUT = c_void_p, POINTER(c_void_p)
# Written from cuda.h, apart from the package's own table.
_HEADER = {
    "cuInit": [c_uint],
    "cuGetErrorString": [c_int, POINTER(c_char_p)],
    "cuDeviceGet": [POINTER(c_int), c_int],
    "cuDevicePrimaryCtxRetain": [_OUT, c_int],
    "cuCtxPushCurrent_v2": [_HANDLE],
    "cuCtxPopCurrent_v2": [_OUT],
    "cuCtxSynchronize": [],
    "cuModuleLoadData": [_OUT, c_char_p],
    "cuModuleGetFunction": [_OUT, _HANDLE, c_char_p],
    "cuModuleUnload": [_HANDLE],
    "cuLaunchKernel": [_HANDLE, c_uint, c_uint, c_uint, c_uint, c_uint, c_uint, c_uint, _HANDLE, _OUT, _OUT],
}
_MESSAGE = b"a stand-in's error"


def _for_cpu(text: str) -> tuple[str, int]:
    """The same body in a loop over threads. The arguments are their count, a block's size, and its own."""
    count = len(re.search(r"@kernel\((.*)\)", text)[1].split(","))
    text = re.sub(r"declare i32 @llvm.nvvm.*", "", text)
    text = re.sub(r"call +i32 @llvm.nvvm.read.ptx.sreg.(\w+).x\(\)", r"trunc i64 %\1 to i32", text)
    text = text.replace("ptx_kernel void @kernel(", "void @body(i64 %ctaid, i64 %ntid, i64 %tid, ")
    loads = (
        f"%p{i} = getelementptr i64, ptr %all, i64 {i}\n%v{i} = load i64, ptr %p{i}" for i in range(count + 2)
    )
    arguments = ", ".join(f"i64 %v{i + 2}" for i in range(count))
    loop = f"""br label %next
        next: %n = phi i64 [0, %start], [%m, %next]
        %block = udiv i64 %n, %v1
        %thread = urem i64 %n, %v1
        call void @body(i64 %block, i64 %v1, i64 %thread, {arguments})
        %m = add i64 %n, 1
        %more = icmp ult i64 %m, %v0
        br i1 %more, label %next, label %end
        end: ret void }}"""
    return "\n".join([text, "define void @kernel(ptr %all) { start:", *loads, loop]), count


class StandIn:
    """``sources`` maps each PTX that was made to its LLVM assembly. ``errors`` makes a function fail."""

    def __init__(self, monkeypatch):
        self.sources, self.modules, self.errors, self.launches = {}, {}, {}, 0
        self._ready, self._stacks, self._handles = False, threading.local(), itertools.count(STREAM + 16, 16)
        self._callbacks = []
        for name, types in _HEADER.items():
            self._callbacks.append(CFUNCTYPE(c_int, *types)(self._checked(name)))
            # As a library gives it: with no types, until the caller declares them.
            setattr(self, name, ctypes.cast(self._callbacks[-1], ctypes.CDLL(None)._FuncPtr))
        compile_ptx = ptx.compile_ptx

        def noted(text, capability):
            self.sources[made := compile_ptx(text, capability)] = text
            return made

        monkeypatch.setattr(ptx, "compile_ptx", noted)
        monkeypatch.setattr(driver, "library", lambda: self)
        monkeypatch.setattr(cuda, "card_of", lambda device: Card(device, "Stand-in", 86, 1, lambda: STREAM))
        monkeypatch.setattr(cuda, "_is_nvidia", lambda device: device == torch.device("cpu"))
        monkeypatch.setattr(cuda, "_machines", {})
        monkeypatch.setattr(cuda, "_warned", set())

    @property
    def contexts(self):
        return vars(self._stacks).setdefault("contexts", [])

    def _checked(self, name):
        def function(*args):
            if not self._ready and name not in ("cuInit", "cuGetErrorString"):
                return NOT_INITIALIZED
            if name.startswith(("cuModule", "cuLaunch", "cuCtxSync", "cuCtxPop")) and self.contexts[-1:] != [
                CONTEXT
            ]:
                return INVALID_CONTEXT
            return self.errors.get(name) or getattr(self, f"_{name}")(*args) or 0

        return function

    def _cuInit(self, flags):
        self._ready = flags == 0

    def _cuGetErrorString(self, error, text):
        text[0] = _MESSAGE

    def _cuDeviceGet(self, device, ordinal):
        device[0] = 7 + ordinal

    def _cuDevicePrimaryCtxRetain(self, context, device):
        context[0] = CONTEXT
        return device != 7 and INVALID_VALUE

    def _cuCtxPushCurrent_v2(self, context):
        self.contexts.append(context)

    def _cuCtxPopCurrent_v2(self, context):
        context[0] = self.contexts.pop()

    def _cuCtxSynchronize(self):
        pass

    def _cuModuleLoadData(self, module, image):
        if image.decode() not in self.sources:
            return INVALID_PTX
        text, count = _for_cpu(self.sources[image.decode()])
        module[0] = next(self._handles)
        self.modules[module[0]] = jit.build(text), count, image

    def _cuModuleGetFunction(self, function, module, name):
        function[0] = module + 8
        return b".entry " + name + b"(" not in self.modules[module][2] and INVALID_HANDLE

    def _cuModuleUnload(self, module):
        return self.modules.pop(module, None) is None and INVALID_HANDLE

    def _cuLaunchKernel(self, function, blocks, gy, gz, threads, by, bz, shared, stream, parameters, extra):
        if function - 8 not in self.modules or stream != STREAM:
            return INVALID_HANDLE
        code, count, _ = self.modules[function - 8]
        if (
            not (blocks and 0 < threads <= 1024 and (gy, gz, by, bz, shared) == (1, 1, 1, 1, 0))
            or extra
            or count > 512
        ):
            return INVALID_VALUE
        values = [c_int64.from_address(parameters[index]).value for index in range(count)]
        arguments = (c_int64 * (count + 2))(blocks * threads, threads, *values)
        code.call(ctypes.addressof(arguments))
        self.launches += 1
