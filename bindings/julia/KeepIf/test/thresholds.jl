# A test keeps the rows for which Julia's own comparison holds.

# It is compiled once, and not for each of the hundreds of pairs of a key and a test.
function agrees(@nospecialize(keys), @nospecialize(test))
    passes = Bool[]
    for key in keys
        push!(passes, test(key))
    end
    return all((keep_if => passes, drop_if => .!passes)) do (select, expected)
        ids = collect(eachindex(passes))
        live(compact!(Table((ids,)), select(keys, test; external=true)), ids) == findall(expected)
    end
end

disagreements(@nospecialize(keys), t) = filter(test -> !agrees(keys, test),
    Any[>(t), >=(t), <(t), <=(t), ==(t), !=(t), between(t, 2.7), between(-1, t)])

floats = [0.1, prevfloat(0.1f0), 0.1f0, -0.0, 2, 2.0^24, 2.0^53, 2.0^63, 2.0^64, NaN, Inf, -Inf]
integers(T) = T[typemin(T), 0, 1, 2, 3, typemax(T) - 1, typemax(T)]

# Each pair of types costs a compilation, so only the commonest are tried in every combination.
@testset "a key of $(eltype(keys))" for keys in (Float32.(floats), floats, integers(Int8),
    [integers(Int64); 2^53 + 1], integers(UInt64))

    @test agrees(keys, isfinite)
    for t in (0.1, -0.5, 0.0, 2.5, 1e300, -1e300, 1e-300, 2.0^53, 2.0^63, 2.0^64, NaN, Inf, -Inf,
        0, 2, -1, 300, 2^24 + 1, 2^53 + 1, typemin(Int64), typemax(Int64))

        @test disagreements(keys, t) == []
    end
end

@testset "a threshold is rounded in the right direction for $(eltype(keys))" for keys in
    (Float32.(floats), integers(Int64))

    for t in (1 // 10, -1 // 2, 5 // 2, 2 // 1, 1 // 0, -1 // 0,
        big"0.1", big"1e-400", big"1e400", big"2.0"^63 - 0.5, -big"2.0"^63 - 0.5, big(NaN))

        @test disagreements(keys, t) == []
    end
end

@testset "a threshold of $(typeof(t))" for t in (true, Int8(-2), typemax(UInt64), 0.1f0, Float16(0.1),
    ℯ, Int128(2)^64 - 1, big(2)^53 + 1)

    for keys in (floats, integers(UInt64))
        @test agrees(keys, >=(t))
    end
end

@testset "a key of Bool" begin
    @test agrees([false, true], >(0.5))
    @test agrees([false, true], <(1 // 2))
end

@testset "a key that C has no type for" begin
    @test agrees(Float16.(floats), >(0.1))
    @test agrees(Float16.(floats), isfinite)
    @test agrees(integers(Int128), <=(2.5))
    @test agrees(collect("keepif"), between('f', 'p'))
end

@testset "a threshold with comparisons of its own" begin
    @test agrees(floats, ==(2 + 0im))
end
