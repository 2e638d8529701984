"""The driver table's entries for the simulator: C functions that call the engine.

The real driver runs no Python, so no finalizer or Ctrl-C can come in the middle of one of its
calls. The entries here hold both off where the runtime relies on that.
"""

from cpython.pystate cimport PyThreadState_SetAsyncExc
from cpython.pythread cimport PyThread_get_thread_ident
from cpython.ref cimport PyObject
from libc.stdint cimport uint64_t

from ..driver cimport table
from ..driver.table cimport Handle, LaunchConfig, NodeParameters, Status

from ..driver.code import Geometry
from .engine import Engine, Refusal
from .function import functions

cdef object engine = None


cdef Status call(str name, tuple arguments, size_t* result=NULL, bint again=False) noexcept:
    """Call the engine. With `again`, Ctrl-C waits until the call has been made whole."""
    interrupt = None
    try:
        while True:
            try:
                value = getattr(engine, name)(*arguments)
                break
            except KeyboardInterrupt:
                if not again:
                    raise
                interrupt = KeyboardInterrupt
        if result != NULL:
            result[0] = value
        elif value is not None:  # The engine has prepared work, and this enqueues it.
            value()
        return 0
    except Refusal as refusal:
        return refusal.status
    except BaseException as error:
        return table.status_for(error)
    finally:
        if interrupt is not None:
            PyThreadState_SetAsyncExc(PyThread_get_thread_ident(), <PyObject*>interrupt)


cdef Status call_on_handles(str name, Handle first, Handle second, bint again) noexcept with gil:
    table.pause_collector()
    cdef Status status = call(name, (<size_t>first, <size_t>second), NULL, again)
    table.resume_collector()
    return status


cdef Status launch_ex(
    const LaunchConfig* config, Handle handle, void** values, void** extra
) noexcept with gil:
    table.pause_collector()
    cdef Status status = launch_function("launch", (<size_t>config.stream,), config, handle, values)
    table.resume_collector()
    return status


cdef Status rewrite_node(Handle graph, Handle place, const NodeParameters* node) noexcept with gil:
    cdef LaunchConfig config
    for axis in range(3):
        config.grid[axis], config.block[axis] = node.grid[axis], node.block[axis]
    config.shared_mem, config.attribute_count = node.shared_mem, 0
    table.pause_collector()
    cdef Status status = launch_function(
        "rewrite_node", (<size_t>graph, <size_t>place), &config, node.function, node.parameters
    )
    table.resume_collector()
    return status


cdef Status launch_function(
    str name, tuple where, const LaunchConfig* config, Handle handle, void** values
) noexcept:
    cdef const table.LaunchAttribute* attribute
    cdef unsigned index
    cluster, cooperative, programmatic = None, False, False
    for index in range(config.attribute_count):
        attribute = &config.attributes[index]
        if attribute.id == table.ATTRIBUTE_CLUSTER:
            cluster = (attribute.value[0], attribute.value[1], attribute.value[2])
        elif attribute.id == table.ATTRIBUTE_COOPERATIVE:
            cooperative = attribute.value[0] != 0
        elif attribute.id == table.ATTRIBUTE_PROGRAMMATIC:
            programmatic = attribute.value[0] != 0
    function = functions[<size_t>handle]
    geometry = tuple.__new__(Geometry, (
        (config.grid[0], config.grid[1], config.grid[2]),
        (config.block[0], config.block[1], config.block[2]),
        config.shared_mem, cluster or function.required_cluster, cooperative, programmatic,
    ))
    arguments = [(<char*>values[index])[:size] for index, size in enumerate(function.sizes)]
    return call(name, (*where, function, geometry, arguments))


cdef Status launch(
    Handle function, unsigned gx, unsigned gy, unsigned gz, unsigned bx, unsigned by, unsigned bz,
    unsigned shared_mem, Handle stream, void** values, void** extra
) noexcept nogil:
    cdef LaunchConfig config
    config.grid[:] = [gx, gy, gz]
    config.block[:] = [bx, by, bz]
    config.shared_mem, config.stream, config.attribute_count = shared_mem, stream, 0
    return launch_ex(&config, function, values, extra)


cdef Status launch_graph(Handle graph, Handle stream) noexcept with gil:
    return call_on_handles("launch_graph", graph, stream, False)


cdef Status copy(uint64_t target, uint64_t source, size_t nbytes, Handle stream) noexcept with gil:
    table.pause_collector()
    cdef Status status = call("copy", (<size_t>stream, target, source, nbytes))
    table.resume_collector()
    return status


cdef Status fill(
    uint64_t target, unsigned value, int size, size_t count, Handle stream
) noexcept with gil:
    table.pause_collector()
    cdef Status status = call("fill", (<size_t>stream, target, (<char*>&value)[:size], count))
    table.resume_collector()
    return status


cdef Status fill_1(uint64_t target, unsigned value, size_t count, Handle stream) noexcept nogil:
    return fill(target, value, 1, count, stream)


cdef Status fill_2(uint64_t target, unsigned value, size_t count, Handle stream) noexcept nogil:
    return fill(target, value, 2, count, stream)


cdef Status fill_4(uint64_t target, unsigned value, size_t count, Handle stream) noexcept nogil:
    return fill(target, value, 4, count, stream)


cdef Status event_create(Handle* event, unsigned flags) noexcept with gil:
    return call("create_event", (), <size_t*>event, True)


cdef Status event_record(Handle event, Handle stream) noexcept with gil:
    return call_on_handles("record", event, stream, True)


cdef Status ask(Handle event, bint advance) noexcept with gil:
    cdef size_t done = 0
    return call("query", (<size_t>event, advance), &done) or (0 if done else table.NOT_READY)


cdef Status event_query(Handle event) noexcept nogil:
    return ask(event, True)


cdef Status event_peek(Handle event) noexcept nogil:
    return ask(event, False)


cdef Status stream_wait(Handle stream, Handle event, unsigned flags) noexcept with gil:
    return call_on_handles("wait", stream, event, True)


cdef Status stream_capturing(Handle stream, int* state) noexcept with gil:
    cdef size_t capturing = 0
    cdef Status status = call("capturing", (<size_t>stream,), &capturing, True)
    state[0] = capturing
    return status


cdef Status stream_id(Handle stream, unsigned long long* identity) noexcept with gil:
    return call("stream_id", (<size_t>stream,), <size_t*>identity, True)


cdef extern from *:
    """
    static __thread void* contexts[64];
    static __thread int depth;
    """
    Handle contexts[64]
    int depth


cdef Status context_get(Handle* context) noexcept nogil:
    context[0] = contexts[depth]
    return 0


cdef Status context_push(Handle context) noexcept nogil:
    global depth
    if depth == 63:
        return 1
    depth += 1
    contexts[depth] = context
    return 0


cdef Status context_pop(Handle* context) noexcept nogil:
    global depth
    context[0] = contexts[depth]
    depth -= 1
    return 0


cdef Status exchange_capture_mode(int* mode) noexcept nogil:
    return 0  # the simulator has no call that is unsafe during a capture


def current_context() -> int:
    """The handle that this thread pushed last, or 0."""
    return <size_t>contexts[depth]


def install(simulator: Engine) -> None:
    global engine
    engine = simulator
    table.state.least_pause = 1e-3  # A query needs the GIL, and so does the simulated work.
    table.driver = table.Table(
        launch, launch_ex, launch_graph, rewrite_node, event_create, event_record, event_query,
        event_peek, stream_wait, stream_capturing, stream_id, context_get, context_push,
        context_pop, exchange_capture_mode, copy, [fill_1, fill_2, fill_4],
        NULL, NULL, NULL, NULL,
    )
