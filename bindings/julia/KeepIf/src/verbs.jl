# The verbs. In each call to the library `enter` is the last argument, so that it is evaluated last.

"The label of a row that `split!` leaves in the table."
const STAY = -1
"The label of a row that `split!` sends nowhere."
const DISCARD = -2

# `body` makes one call that moves rows among `t` and its partners, and returns its status.
function move_rows(body::F, t::Table, partners=()) where {F}
    GC.@preserve t partners locked(t, partners) do
        use_rows(t)
        foreach(partner -> use_partner(t, partner), partners)
        must(body(), t.arrays)
    end
    return t
end

filter_rows(body::F, t::Table, selector::AnySelector, partners=()) where {F} =
    move_rows(() -> with_c_selector(body, t, as_selector(selector)), t, partners)

"""
    compact!(table, selector) -> table
    compact!(selector, arrays) -> the number of rows kept

Moves the kept rows to the front, in order. The arrays keep their length.
"""
compact!(t::Table, selector::AnySelector) = filter_rows(t, selector) do s
    @call keepif_compact(t.workspace::Handle, t.handle::Handle, s::CSelector, C_NULL::Handle,
        enter(t)::Handle)::Cint
end

"Like `compact!`, but it fills each hole from the end, so that few rows move."
compact_unordered!(t::Table, selector::AnySelector) = filter_rows(t, selector) do s
    @call keepif_compact_unordered(t.workspace::Handle, t.handle::Handle, s::CSelector,
        C_NULL::Handle, enter(t)::Handle)::Cint
end

"Like `compact!`, and the dropped rows follow the kept ones, also in order."
partition!(t::Table, selector::AnySelector) = filter_rows(t, selector) do s
    @call keepif_partition(t.workspace::Handle, t.handle::Handle, s::CSelector, C_NULL::Handle,
        0::Cint, C_NULL::Handle, enter(t)::Handle)::Cint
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

"Compacts `t`, and appends the dropped rows to `outbox`."
extract!(t::Table, selector::AnySelector, outbox::Table) = filter_rows(t, selector, (outbox,)) do s
    @call keepif_extract(t.workspace::Handle, t.handle::Handle, s::CSelector,
        outbox.handle::Handle, C_NULL::Handle, enter(t)::Handle)::Cint
end

"Sends each row where its label says: `STAY`, `DISCARD`, or the number of an outbox, from 0."
function split!(t::Table, labels::AbstractVector{<:Union{Signed,Unsigned}}, outboxes)
    # The list is read several times, which not every iterator allows.
    list = outboxes isa Union{Tuple{Vararg{Table}},Vector{<:Table}} ? outboxes : collect(Table, outboxes)
    return move_rows(t, list) do
        empty!(t.outboxes)
        foreach(outbox -> push!(t.outboxes, outbox.handle), list)
        with_c_labels(t, labels) do data, type
            @call keepif_split(t.workspace::Handle, t.handle::Handle, data::Ptr{Cvoid}, type::Cint,
                t.outboxes::Ptr{Handle}, length(t.outboxes)::Csize_t, C_NULL::Handle,
                enter(t)::Handle)::Cint
        end
    end
end

"Copies the live rows of `source` behind those of `t`."
Base.append!(t::Table, source::Table) = move_rows(t, (source,)) do
    @call keepif_append(t.workspace::Handle, t.handle::Handle, source.handle::Handle,
        enter(t)::Handle)::Cint
end

"Sets the number of live rows. The arrays are not resized."
function Base.resize!(t::Table, live::Integer)
    GC.@preserve t @lock t.lock begin
        address(t.count)  # ties it to the task's stream
        must(@call(keepif_set_size(t.workspace::Handle, t.handle::Handle, live::Int64,
                enter(t)::Handle)::Cint), t.arrays)
    end
    return t
end

Base.empty!(t::Table) = resize!(t, 0)

"The number of live rows."
function Base.length(t::Table)
    GC.@preserve t @lock t.lock begin
        address(t.count)  # ties it to the task's stream
        live = Ref{Int64}()
        must(@call(keepif_size(t.workspace::Handle, t.handle::Handle, live::Ref{Int64},
                enter(t)::Handle)::Cint), t.arrays)
        return live[]
    end
end
