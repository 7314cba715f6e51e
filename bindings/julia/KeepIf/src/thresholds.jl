# A test as the library takes it: a relation and two thresholds, each of one of C's types.

# The number's type is a value here, so that choosing it at run time does not allocate.
struct Threshold
    bits::UInt64
    type::Cint
end

Threshold(x::Integer) = Threshold(x % UInt64, type_code(typeof(x)))
Threshold(x::AbstractFloat) = Threshold(reinterpret(Unsigned, x), type_code(typeof(x)))

const UNUSED = Threshold(0)

# The numbers that Julia compares with a key by their exact values, so that 0.1f0 > 0.1.
const ExactNumber = Union{CNumber,Float16,Int128,UInt128,BigInt,BigFloat,Rational,Irrational}

# Rounds `x` to the key's type, in the direction that changes no answer. The direction `nothing` is
# for equality: a number between two keys then becomes NaN, which equals no key either.
function threshold(::Type{Key}, x, direction) where {Key}
    if Key <: AbstractFloat
        near = Key(x, something(direction, RoundDown))
    elseif typemin(Key) <= x <= typemax(Key)
        near = Key(round(x, something(direction, RoundDown)))
    else
        return Threshold(Float64(sign(x)) * Inf)  # the library compares it with integers exactly
    end
    return direction === nothing && near != x ? Threshold(NaN) : Threshold(near)
end

# Returns `nothing` for a test that only Julia can evaluate.
comparison(Key, test) = nothing
comparison(Key, ::typeof(isfinite)) = (IS_FINITE, UNUSED, UNUSED)
comparison(::Type{Key}, ::typeof(nonzero)) where {Key} = (NOT_EQUAL, Threshold(zero(Key)), UNUSED)
comparison(::Type{Key}, test::Between{<:ExactNumber,<:ExactNumber}) where {Key} =
    (BETWEEN, threshold(Key, test.low, RoundUp), threshold(Key, test.high, RoundUp))

for (f, relation, direction) in ((>, GREATER, RoundDown), (>=, GREATER_EQUAL, RoundUp),
    (<, LESS, RoundUp), (<=, LESS_EQUAL, RoundDown), (==, EQUAL, nothing), (!=, NOT_EQUAL, nothing))

    @eval comparison(::Type{Key}, test::Base.Fix2{typeof($f),<:ExactNumber}) where {Key} =
        ($relation, threshold(Key, test.x, $direction), UNUSED)
end
