# Keys, masks and labels as the library takes them. It reads contiguous vectors of C's numbers, as
# long as the capacity. Julia evaluates any other vector into a buffer of that form.

function require_input(t::Table, vector::AbstractVector, name)
    require_space(vector, on_gpu(t), name)
    require_one_based(vector, name)
    length(vector) == t.capacity || length(vector) == length(t) || throw(KeepIfError(
        "$name has $(length(vector)) rows but the table has $(length(t)) live rows and a capacity " *
        "of $(t.capacity)"))
    return nothing
end

is_readable(t::Table, vector::AbstractVector{T}) where {T} =
    T <: CNumber && length(vector) == t.capacity && is_plain(vector) && is_contiguous(vector) &&
    UInt(address(vector)) % sizeof(T) == 0

# On the CPU. The verb itself refuses a count that is out of range.
live_rows(t::Table) = clamp(only(t.count), 0, t.capacity)

# Returns a vector that starts with f.(vector). `buffer` is the table's own, for the CPU.
function evaluate(f::F, t::Table, vector::AbstractVector, buffer::Vector{T}) where {F,T}
    if !on_gpu(t)
        resize!(buffer, t.capacity)
        for row in 1:live_rows(t)
            @inbounds buffer[row] = f(vector[row])
        end
        return buffer
    end
    # Dead rows are evaluated too, because asking for the count would wait.
    result = allocate(t.count, T, t.capacity)
    view(result, 1:length(vector)) .= f.(vector)
    return result
end

# `x .> 0.5` gives a BitVector, so it gets a loop that unpacks 8 rows at a time.
function evaluate(::typeof(nonzero), t::Table, mask::BitVector, buffer::Vector{Bool})
    live = live_rows(t)
    GC.@preserve buffer for chunk in 1:live÷64, byte in 0:7
        spread = (mask.chunks[chunk] >> 8byte & 0xff) * 0x0101010101010101 & 0x8040201008040201
        flags = (spread + 0x7f7f7f7f7f7f7f7f) >> 7 & 0x0101010101010101
        unsafe_store!(Ptr{UInt64}(pointer(buffer)), flags, 8chunk - 7 + byte)
    end
    for row in live÷64*64+1:live
        buffer[row] = mask[row]
    end
    return buffer
end

# Returns body(selector), with the selector as C takes it.
function with_c_selector(body::F, t::Table, s::Selector) where {F}
    key = s.array
    require_input(t, key, s.test === nonzero ? "the mask" : "the key")
    test = is_readable(t, key) ? comparison(eltype(key), s.test) : nothing
    test === nothing || return GC.@preserve key body(c_selector(key, test, s.keep, s.external))

    s.external || shares_memory(t, key) || throw(KeepIfError(
        "the key is not part of the table, so it would be left behind; $LEFT_BEHIND"))
    flags = evaluate(s.test, t, key, t.flags)
    return GC.@preserve flags body(c_selector(flags, comparison(Bool, nonzero), s.keep, true))
end

shares_memory(t::Table, key) =
    isempty(key) || any(array -> array === key || Base.mightalias(array, key), t.arrays)

function c_selector(key::AbstractVector{T}, (relation, a, b), keep, external) where {T}
    made = @call keepif_compare(address(key)::Ptr{Cvoid}, type_code(T)::Cint, relation::Relation,
        a.bits::Ref{UInt64}, a.type::Cint, b.bits::Ref{UInt64}, b.type::Cint, keep::Cint)::CSelector
    return external ? (@call keepif_external(made::CSelector)::CSelector) : made
end

# Returns body(address, type). The library would read the unsigned label 0xff as STAY.
function with_c_labels(body::F, t::Table, labels::AbstractVector{T}) where {F,T}
    require_input(t, labels, "the label array")
    if T <: Signed && is_readable(t, labels)
        return GC.@preserve labels body(address(labels), type_code(T))
    end
    wide = evaluate(label -> clamp(label, Int64), t, labels, t.labels)
    return GC.@preserve wide body(address(wide), type_code(Int64))
end
