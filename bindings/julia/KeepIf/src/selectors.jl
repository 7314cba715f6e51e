# Selectors say which rows stay. Each drop_ form is the exact complement of its keep_ form.

struct Selector{A<:AbstractVector,T}
    array::A
    relation::Cint  # a keepif_relation
    a::T
    b::T
    keep::Bool
    external::Bool
end

const GREATER, GREATER_EQUAL, LESS, LESS_EQUAL, EQUAL, NOT_EQUAL, BETWEEN, IS_FINITE = Cint.(1:8)

struct Between{A,B} <: Function
    low::A
    high::B
end
(range::Between)(x) = range.low <= x < range.high

"`between(low, high)` is the test `low <= x < high`."
between(low::Real, high::Real) = Between(low, high)

# Julia compares numbers of different types exactly: 0.1f0 > 0.1. Rounding the threshold in the
# right direction gives the same answers in the key's type.
function exactly(::Type{T}, value, mode) where {T}
    T <: AbstractFloat && return T(value, mode)
    rounded = round(value, mode)
    typemin(T) <= rounded <= typemax(T) ||
        throw(KeepIfError("the threshold $value is outside the range of the key's type, $T"))
    return T(rounded)
end

for (f, relation, mode) in ((>, GREATER, RoundDown), (>=, GREATER_EQUAL, RoundUp),
    (<, LESS, RoundUp), (<=, LESS_EQUAL, RoundDown))
    @eval compile(T, test::Base.Fix2{typeof($f),<:Real}) = ($relation, exactly(T, test.x, $mode), zero(T), true)
end

# No key equals a threshold that lies between two of them, and none is in an empty range.
function compile(T, test::Base.Fix2{typeof(==),<:Real})
    value = exactly(T, test.x, RoundDown)
    return (value == test.x ? EQUAL : BETWEEN, value, value, true)
end
compile(T, test::Base.Fix2{typeof(!=),<:Real}) = (compile(T, ==(test.x))[1:3]..., false)
compile(T, test::Between) =
    (BETWEEN, exactly(T, test.low, RoundUp), exactly(T, test.high, RoundUp), true)
compile(T, ::typeof(isfinite)) = (IS_FINITE, zero(T), zero(T), true)
compile(T, test) = throw(KeepIfError(
    "a test is one of >(t), >=(t), <(t), <=(t), ==(t), !=(t), between(a, b) and isfinite; " *
    "for any other, fill a mask with `mask .= test.(key)`"))

function by_key(test::F, key::AbstractVector{T}, keep, external) where {F,T}
    type_code(T)
    relation, a, b, positive = compile(T, test)
    return Selector(key, relation, a, b, keep == positive, external)
end

"""
    keep_if(key, test; external=false)

Keeps the rows whose key passes `test`: `>(t)`, `>=(t)`, `<(t)`, `<=(t)`, `==(t)`, `!=(t)`,
`between(a, b)` or `isfinite`. The key is one of the table's arrays, unless it is `external`.
"""
keep_if(key::AbstractVector, test::F; external=false) where {F} = by_key(test, key, true, external)
drop_if(key::AbstractVector, test::F; external=false) where {F} = by_key(test, key, false, external)

"Keeps the rows whose mask is not zero. A bare mask means the same."
keep_where(mask::AbstractVector{T}) where {T<:Integer} =
    Selector(mask, NOT_EQUAL, zero(T), zero(T), true, true)
drop_where(mask::AbstractVector{T}) where {T<:Integer} =
    Selector(mask, NOT_EQUAL, zero(T), zero(T), false, true)

const AnySelector = Union{Selector,AbstractVector{<:Integer}}
as_selector(selector::Selector) = selector
as_selector(mask::AbstractVector) = keep_where(mask)

function c_selector(s::Selector{A,T}, key::AbstractVector) where {A,T}
    data, type, relation = address(key), type_code(T), s.relation
    made = if s.keep
        @call keepif_keep_if(data::Ptr{Cvoid}, type::Cint, relation::Cint, s.a::Ref{T}, s.b::Ref{T})::CSelector
    else
        @call keepif_drop_if(data::Ptr{Cvoid}, type::Cint, relation::Cint, s.a::Ref{T}, s.b::Ref{T})::CSelector
    end
    return s.external ? (@call keepif_external(made::CSelector)::CSelector) : made
end
