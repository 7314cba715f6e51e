# Selectors say which rows stay. Each drop_ form is the exact complement of its keep_ form.

struct Selector{A<:AbstractVector,F}
    array::A
    test::F
    keep::Bool
    external::Bool
end

struct Between{A,B} <: Function
    low::A
    high::B
end
(range::Between)(x) = range.low <= x < range.high

"`between(low, high)` is the test `low <= x < high`."
between(low, high) = Between(low, high)

nonzero(x) = !iszero(x)

const Comparison = Base.Fix2{<:Union{typeof.((>, >=, <, <=, ==, !=))...}}

by_key(key, test::Union{Comparison,Between,typeof(isfinite)}, keep, external) =
    Selector(key, test, keep, external)
by_key(key, test, keep, external) = throw(KeepIfError(
    "a test is one of >(t), >=(t), <(t), <=(t), ==(t), !=(t), between(a, b) and isfinite; " *
    "for any other, fill a mask with `mask .= test.(key)`"))

"""
    keep_if(key, test; external=false)

Keeps the rows whose key passes `test`: `>(t)`, `>=(t)`, `<(t)`, `<=(t)`, `==(t)`, `!=(t)`,
`between(a, b)` or `isfinite`. The key is one of the table's arrays or a view of one, unless it is
`external`.
"""
keep_if(key::AbstractVector, test::F; external=false) where {F} = by_key(key, test, true, external)

"Drops the rows that `keep_if` would keep."
drop_if(key::AbstractVector, test::F; external=false) where {F} = by_key(key, test, false, external)

"Keeps the rows whose mask is not zero. A bare vector of `Bool` means the same."
keep_where(mask::AbstractVector{<:Integer}) = Selector(mask, nonzero, true, true)

"Drops the rows whose mask is not zero."
drop_where(mask::AbstractVector{<:Integer}) = Selector(mask, nonzero, false, true)

const AnySelector = Union{Selector,AbstractVector}
as_selector(selector::Selector) = selector
as_selector(mask::AbstractVector{Bool}) = keep_where(mask)

# In x[integers] the integers are indices, so reading them as a mask would keep the wrong rows.
as_selector(vector::AbstractVector) = throw(KeepIfError(
    "a bare selector holds Bool, not $(eltype(vector)); wrap a mask of integers in keep_where, and " *
    "turn indices into a mask with `mask = falses(n); mask[indices] .= true`"))
