# The table and its verbs.

"The labels of `split!`, besides the number of an outbox."
const STAY, DISCARD = -1, -2
const Handle = Ptr{Cvoid}

"""
    Table(arrays; size=all rows, for_partition=false)

A tuple, named tuple or vector of arrays whose rows move together, with a workspace and a count of
the live rows. It keeps the arrays alive. Its verbs allocate nothing, and on a GPU none waits but
`length`, which also throws any error that the GPU recorded.
"""
mutable struct Table{A<:Union{Tuple,NamedTuple},C}
    const arrays::A
    const count::C
    const capacity::Int64
    const addresses::Vector{Ptr{Cvoid}}
    const flags::Vector{Bool}        # a BitVector mask, unpacked
    const outboxes::Vector{Handle}
    handle::Handle
    workspace::Handle
end

Table(arrays::AbstractVector{<:AbstractArray}; options...) = Table(Tuple(arrays); options...)

function Table(arrays::Union{Tuple,NamedTuple}; size=nothing, for_partition=false)
    isempty(arrays) && throw(KeepIfError("a table needs at least one array"))
    gpu = on_gpu(first(arrays))
    capacity = ndims(first(arrays)) > 0 ? rows(first(arrays)) : 0
    for (name, array) in pairs(arrays)
        require(array, capacity, gpu, () -> "array $name")
    end
    row_bytes(array) = Base.aligned_sizeof(eltype(array)) * prod(row_shape(array)[2])
    columns = CColumn[CColumn(address(a), row_bytes(a), 0, 0) for a in arrays if row_bytes(a) > 0]

    t = Table(arrays, new_count(first(arrays)), Int64(capacity), Ptr{Cvoid}[address(a) for a in arrays],
        Vector{Bool}(undef, gpu ? 0 : capacity), sizehint!(Handle[], 64), C_NULL, C_NULL)
    finalizer(release!, t)
    made = Ref{Handle}()
    must(@call keepif_table_create(made::Ref{Handle}, capacity::Int64, address(t.count)::Ptr{Cvoid},
        type_code(Int64)::Cint, columns::Ptr{CColumn}, length(columns)::Csize_t)::Cint)
    t.handle = made[]
    flags = (gpu ? 2 : 1) | (for_partition ? 4 : 0)
    must(@call keepif_workspace_create(made::Ref{Handle}, flags::Cint, t.handle::Handle)::Cint)
    t.workspace = made[]
    return resize!(t, something(size, capacity))
end

function release!(t::Table)
    @call keepif_workspace_destroy(t.workspace::Handle)::Cvoid
    @call keepif_table_destroy(t.handle::Handle)::Cvoid
    t.workspace = t.handle = C_NULL
    return nothing
end

Base.show(io::IO, t::Table) = print(io, "Table($(length(t.arrays)) arrays, capacity $(t.capacity))")
stream(t::Table) = stream(t.count)

# resize! and push! can move an array's memory.
function handle(t::Table)
    foldl(t.arrays; init=1) do i, array
        address(array) == t.addresses[i] && rows(array) >= t.capacity ||
            throw(KeepIfError("array $i was resized after the table was made; make a new Table"))
        i + 1
    end
    return t.handle
end

function partner(t::Table, other::Table)
    shapes(table) = map(row_shape, table.arrays)
    shapes(t) == shapes(other) || throw(KeepIfError(
        "the tables' rows differ: $(shapes(t)) and $(shapes(other))", :table_mismatch))
    return handle(other)
end

function checked(t::Table, vector::AbstractVector, name)
    require(vector, t.capacity, on_gpu(t.count), () -> name)
    return vector
end

# This is what `x .> 0.5` gives.
function checked(t::Table, mask::BitVector, name)
    on_gpu(t.count) && throw(KeepIfError("$name is on the CPU but the table is not", :wrong_memory_space))
    length(mask) == t.capacity ||
        throw(KeepIfError("$name has $(length(mask)) rows but the table has $(t.capacity)"))
    GC.@preserve t for (i, chunk) in enumerate(mask.chunks)
        i * 64 > t.capacity && break
        for byte in 0:7  # spreads 8 bits over 8 bytes
            spread = (chunk >> 8byte & 0xff) * 0x0101010101010101 & 0x8040201008040201
            flags = (spread + 0x7f7f7f7f7f7f7f7f) >> 7 & 0x0101010101010101
            unsafe_store!(Ptr{UInt64}(pointer(t.flags)), flags, 8i - 7 + byte)
        end
    end
    for i in t.capacity÷64*64+1:t.capacity
        t.flags[i] = mask[i]
    end
    return t.flags
end

# Calls body(selector), with the selector as C takes it.
function with_selector(body::F, t::Table, selector::AnySelector) where {F}
    s = as_selector(selector)
    key = checked(t, s.array, "the key or mask")
    GC.@preserve t key must(body(c_selector(s, key)))
    return t
end

for (verb, name) in ((:compact!, :keepif_compact), (:compact_unordered!, :keepif_compact_unordered))
    @eval $verb(t::Table, selector::AnySelector) = with_selector(t, selector) do s
        @call $name(t.workspace::Handle, handle(t)::Handle, s::CSelector, C_NULL::Handle,
            stream(t)::Handle)::Cint
    end
end

partition!(t::Table, selector::AnySelector) = with_selector(t, selector) do s
    @call keepif_partition(t.workspace::Handle, handle(t)::Handle, s::CSelector, C_NULL::Handle,
        0::Cint, C_NULL::Handle, stream(t)::Handle)::Cint
end

for verb in (:compact!, :compact_unordered!, :partition!)
    @eval function $verb(selector::AnySelector, arrays)
        t = Table(arrays; for_partition=$(verb == :partition!))
        try
            return length($verb(t, selector))
        finally
            release!(t)
        end
    end
end

"""
    compact!(table, selector) -> table
    compact!(selector, arrays) -> the number of rows kept

Moves the kept rows to the front, in order. The arrays keep their length.
"""
compact!

"Like `compact!`, but it fills each hole from the end, so that few rows move."
compact_unordered!

"Like `compact!`, and the dropped rows follow the kept ones, also in order."
partition!

"Compacts `t`, and appends the dropped rows to `outbox`."
extract!(t::Table, selector::AnySelector, outbox::Table) = with_selector(t, selector) do s
    GC.@preserve outbox @call keepif_extract(t.workspace::Handle, handle(t)::Handle, s::CSelector,
        partner(t, outbox)::Handle, C_NULL::Handle, stream(t)::Handle)::Cint
end

"Sends each row where its label says: `STAY`, `DISCARD`, or the number of an outbox, from 0."
function split!(t::Table, labels::AbstractVector{T}, outboxes) where {T<:Signed}
    empty!(t.outboxes)
    foreach(outbox -> push!(t.outboxes, partner(t, outbox)), outboxes)
    data = address(checked(t, labels, "the label array"))
    GC.@preserve t labels outboxes must(@call keepif_split(t.workspace::Handle, handle(t)::Handle,
        data::Ptr{Cvoid}, type_code(T)::Cint, t.outboxes::Ptr{Handle}, length(t.outboxes)::Csize_t,
        C_NULL::Handle, stream(t)::Handle)::Cint)
    return t
end

"Copies the live rows of `source` behind those of `t`."
function Base.append!(t::Table, source::Table)
    GC.@preserve t source must(@call keepif_append(t.workspace::Handle, handle(t)::Handle,
        partner(t, source)::Handle, stream(t)::Handle)::Cint)
    return t
end

"Sets the number of live rows. The arrays are not resized."
function Base.resize!(t::Table, live::Integer)
    GC.@preserve t must(@call keepif_set_size(t.workspace::Handle, t.handle::Handle, live::Int64,
        stream(t)::Handle)::Cint)
    return t
end

Base.empty!(t::Table) = resize!(t, 0)

"The number of live rows."
function Base.length(t::Table)
    live = Ref{Int64}()
    GC.@preserve t must(@call keepif_size(t.workspace::Handle, t.handle::Handle, live::Ref{Int64},
        stream(t)::Handle)::Cint)
    return live[]
end
