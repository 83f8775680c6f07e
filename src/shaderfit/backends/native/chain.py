"""A kernel that calls other kernels, so that several passes over a picture are one launch.

A task is the passes over one band. What they hand each other lies in the thread's own memory, which the next
band uses again, so it stays in the cache.

After ``tasks.OWN``, its arguments are ``HEADER`` and then the addresses of buffers. A task's script holds,
for each call, the kernel's address, the number of words until the next call, and the kernel's arguments.
Each word is a pair: a number, and the index of the argument to add to it, or ``SCRATCH`` or ``PLAIN``.
"""

from functools import cache

from ..llvm.instructions import Assembly
from . import jit
from .tasks import NO_MEMORY, OWN, SHARED, STATUS

# The tasks' count; the addresses of the scripts and of where each begins; a thread's memory, and the part of
# it that comes before the arguments' copy.
HEADER = ("tasks", "scripts", "starts", "bytes", "scratch_bytes")
SCRATCH, PLAIN = -1, SHARED  # The outermost kernel shares no other's status, so that argument is 0.
ALIGNMENT = 64


@cache
def code() -> jit.Code:
    asm = Assembly(1, double=False)

    def word(pointer: str, index: str | int) -> str:
        return asm.let(f"load i64, ptr {asm.offset('i64', pointer, index)}")

    def pointer(address: str) -> str:
        return asm.let(f"inttoptr i64 {address} to ptr")

    tasks, scripts, starts, size, scratch_size = (word("%arguments", OWN + i) for i in range(len(HEADER)))
    status = asm.offset("i64", "%arguments", STATUS)
    memory = asm.call("ptr", "malloc", ("i64", asm.index(size, ALIGNMENT)))
    asm.leave_if(asm.let(f"icmp eq ptr {memory}, null"), "%no_memory")
    padded = asm.index(asm.let(f"ptrtoint ptr {memory} to i64"), ALIGNMENT - 1)
    scratch = asm.let(f"and i64 {padded}, -{ALIGNMENT}")
    copy = pointer(asm.index(scratch, scratch_size))

    asm.enter("%task")
    task = asm.let("atomicrmw add ptr %arguments, i64 1 monotonic")
    asm.leave_if(asm.let(f"icmp sge i64 {task}, {tasks}"), "%done")
    start, end = (word(pointer(starts), asm.index(task, step)) for step in (0, 1))
    length = asm.let(f"sub i64 {end}, {start}")
    with asm.count(length) as at:
        pair = asm.offset("[2 x i64]", pointer(scripts), asm.index(start, at))
        own = asm.let(f"icmp eq i64 {word(pair, 1)}, {SCRATCH}")
        given = word("%arguments", asm.let(f"select i1 {own}, i64 {PLAIN}, i64 {word(pair, 1)}"))
        base = asm.let(f"select i1 {own}, i64 {scratch}, i64 {given}")
        asm.do(f"store i64 {asm.index(word(pair, 0), base)}, ptr {asm.offset('i64', copy, at)}")

    place = asm.variable("i64", "0")
    asm.enter("%call")
    stopped = asm.let(f"load atomic i64, ptr {status} monotonic, align 8")
    asm.leave_if(asm.let(f"icmp ne i64 {stopped}, 0"), "%done")
    at = asm.let(f"load i64, ptr {place}")
    asm.leave_if(asm.let(f"icmp sge i64 {at}, {length}"), "%task")
    call = asm.offset("i64", copy, at)
    arguments = asm.offset("i64", call, 2)
    outer, inner = (asm.let(f"ptrtoint ptr {name} to i64") for name in ("%arguments", arguments))
    asm.do(f"store i64 {asm.let(f'sub i64 {outer}, {inner}')}, ptr {asm.offset('i64', arguments, SHARED)}")
    asm.do(f"call void {pointer(word(call, 0))}(ptr {arguments})")
    asm.do(f"store i64 {asm.index(at, word(call, 1))}, ptr {place}")
    asm.do("br label %call")

    asm.label("%no_memory")
    asm.do(f"store atomic i64 {NO_MEMORY}, ptr {status} monotonic, align 8")
    asm.enter("%done")
    asm.call("void", "free", ("ptr", memory))
    return jit.build(asm.text("void @kernel(ptr %arguments)"))
