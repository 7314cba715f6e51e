# The table, and the checks that come before each call on it.

"""
    Table(arrays; size=all rows, for_partition=false)

A tuple, named tuple or vector of arrays whose rows move together, with a workspace and a count of
the live rows. It keeps the arrays alive, and tasks may share it. On a GPU its verbs only queue work;
`length` waits, and throws any error that the GPU recorded.
"""
mutable struct Table{A<:Union{Tuple,NamedTuple},C}
    const arrays::A
    const count::C
    const capacity::Int64
    const for_partition::Bool
    const addresses::Vector{Ptr{Cvoid}}  # of the arrays, when the table was made
    const lock::ReentrantLock            # it also guards the three buffers below
    const flags::Vector{Bool}            # a selector that the library cannot read, evaluated
    const labels::Vector{Int64}          # the same for labels; it grows at its first use
    const outboxes::Vector{Handle}
    handle::Handle
    workspace::Handle
end

function Table(collection; size=nothing, for_partition=false)
    arrays = columns_of(collection)
    capacity = Int64(rows(first(arrays)))
    count = allocate(first(arrays), Int64, 1)
    t = Table(arrays, count, capacity, for_partition, Ptr{Cvoid}[address(a) for a in arrays],
        ReentrantLock(), Vector{Bool}(undef, on_gpu(count) ? 0 : capacity), Int64[],
        sizehint!(Handle[], MAX_OUTBOXES), C_NULL, C_NULL)
    GC.@preserve t create_handles!(finalizer(release!, t))
    return resize!(t, something(size, capacity))
end

function create_handles!(t::Table)
    columns = CColumn[CColumn(address(a), row_bytes(a), 0, 0) for a in t.arrays if row_bytes(a) > 0]
    made = Ref{Handle}()
    must(@call(keepif_table_create(made::Ref{Handle}, t.capacity::Int64, address(t.count)::Ptr{Cvoid},
            type_code(Int64)::Cint, columns::Ptr{CColumn}, length(columns)::Csize_t)::Cint), t.arrays)
    t.handle = made[]

    flags = space(t.count) | (t.for_partition ? FOR_PARTITION : Cint(0))
    enter(t)
    must(@call(keepif_workspace_create(made::Ref{Handle}, flags::Cint, t.handle::Handle)::Cint), t.arrays)
    t.workspace = made[]

    # The CPU throws a failure at once. The GPU records it, which has to stop all the call's tables.
    on_gpu(t) && must(@call(keepif_table_bind(t.handle::Handle, t.workspace::Handle)::Cint), t.arrays)
    return nothing
end

# On a GPU, destroying the workspace waits for any work that is queued on it.
function release!(t::Table)
    @call keepif_workspace_destroy(t.workspace::Handle)::Cvoid
    @call keepif_table_destroy(t.handle::Handle)::Cvoid
    t.workspace = t.handle = C_NULL
    return nothing
end

Base.show(io::IO, t::Table) = print(io, "Table($(length(t.arrays)) arrays, capacity $(t.capacity))")

# Copied handles would go on changing the original's count, and outlive the original.
function Base.deepcopy_internal(t::Table, copies::IdDict)
    haskey(copies, t) && return copies[t]
    return copies[t] = @lock t.lock begin
        Table(Base.deepcopy_internal(t.arrays, copies); size=length(t), t.for_partition)
    end
end

on_gpu(t::Table) = on_gpu(t.count)
enter(t::Table) = enter(t.count)

# Ties the table's memory to the task's stream; see `address`. resize! and push! can move an array's
# memory, or add rows to it that would be left behind.
function use_rows(t::Table)
    address(t.count)
    foldl(t.arrays; init=1) do i, array
        rows(array) == t.capacity && address(array) == t.addresses[i] || refuse_resized(t, i)
        i + 1
    end
    return nothing
end

@noinline refuse_resized(t::Table, i) = throw(KeepIfError(
    "array $(keys(t.arrays)[i]) was resized after the table was made; go on with " *
    "Table(table.arrays; size=length(table))"))

function use_partner(t::Table, other::Table)
    shapes(table) = map(row_shape, table.arrays)
    shapes(t) == shapes(other) || throw(KeepIfError(
        "the tables' rows differ: $(shapes(t)) and $(shapes(other))", :table_mismatch))
    require_space(other.count, on_gpu(t), "an outbox or source")
    return use_rows(other)
end
