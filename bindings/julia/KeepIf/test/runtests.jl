using KeepIf
using Test

six() = [5, 2, 9, 4, 7, 6]
live(t, array) = array[1:length(t)]

function refuses(call, code, phrase)
    error = try
        call()
    catch thrown
        thrown
    end
    @test error isa KeepIfError
    @test error.code == code
    @test occursin(phrase, error.message)
    return error
end

@testset "KeepIf" begin
    @testset "$n rows, $(typeof(mask))" for n in (0, 1, 63, 64, 1000, 69_001),
        mask in (hash.(1:n) .% 3 .> 0, Vector{Bool}(hash.(1:n) .% 50 .> 0), Int32.(hash.(1:n) .% 2) .* 256)

        old = (x=Float32.(1:n), v=reshape(collect(1.0:3n), 3, n), none=zeros(0, n),
            tag=[(i % UInt8, Float64(i)) for i in 1:n], part=view(collect(0:n+1), 2:n+1))
        kept = findall(!=(0), mask)
        for (verb, order) in ((compact!, kept), (partition!, [kept; findall(==(0), mask)]))
            new = deepcopy(old)
            @test verb(mask, new) == length(kept)
            @test all(selectdim(a, ndims(a), 1:length(order)) == selectdim(b, ndims(b), order)
                      for (a, b) in zip(new, old))
        end
        ids = collect(1:n)
        @test sort(ids[1:compact_unordered!(mask, [ids])]) == kept
    end

    @testset "a test gives what Julia gives" begin
        floats = [0.1, prevfloat(0.1f0), 0.1f0, -0.0, 2, NaN, Inf, -Inf]
        for keys in (Float32.(floats), floats, Int8.(-1:3), UInt64.(0:3)), t in (0.1, 0.1f0, 0, 2, 2.5),
            test in (>(t), >=(t), <(t), <=(t), ==(t), !=(t), between(t, 2.7), isfinite)

            ids = collect(eachindex(keys))
            @test ids[1:partition!(keep_if(keys, test; external=true), (ids,))] == findall(test, keys)
            @test compact!(drop_if(keys, test; external=true), (ids,)) == count(!test, keys)
        end
    end

    @testset "every verb of a table" begin
        x, gone = six(), zeros(Int, 6)
        t, outbox = Table((x,); for_partition=true), Table((gone,); size=0)
        partition!(t, drop_where(isodd.(1:6)))
        @test (x, length(t)) == ([2, 4, 6, 5, 9, 7], 3)
        compact_unordered!(resize!(t, 6), keep_if(x, >(2)))
        @test live(t, x) == [7, 4, 6, 5, 9]
        extract!(t, keep_if(x, >(4)), outbox)
        split!(t, [KeepIf.STAY, 0, KeepIf.DISCARD, KeepIf.STAY, 9, 9], (outbox,))
        append!(t, outbox)
        @test live(t, x) == [7, 9, 4, 6]
        @test length(empty!(outbox)) == 0
    end

    @testset "a step allocates nothing" begin
        function step!(t, outbox, x, mask, labels)
            compact!(resize!(t, 1000), keep_if(x, >(0.5)))
            partition!(t, mask)
            extract!(t, keep_if(x, <(0.9)), empty!(outbox))
            split!(t, labels, (outbox,))
            return length(append!(t, outbox))
        end
        make() = (x=collect(range(0, 1.0f0, 1000)), v=zeros(3, 1000), id=collect(1:1000))
        t = Table(make(); for_partition=true)
        allocated(arguments...) = @allocated step!(arguments...)
        arguments = t, Table(make()), t.arrays.x, trues(1000), fill(KeepIf.STAY, 1000)
        allocated(arguments...)
        @test allocated(arguments...) == 0
    end

    @testset "bad input changes nothing" begin
        x = six()
        for (other, code, phrase) in (
            (x, :overlap, "arrays 1 and 2 are the same array"),
            (zeros(6, 3), :invalid_argument, "array y has 3 rows"),
            (view(zeros(12), 1:2:12), :invalid_argument, "not contiguous"),
            (zeros(6, 3)', :invalid_argument, "not contiguous"),
            (1:6, :invalid_argument, "not contiguous"),
            (trues(6), :invalid_argument, "not contiguous"),
            (fill("a", 6), :invalid_argument, "holds String"))
            refuses(() -> compact!(x .> 4, (x=x, y=other)), code, phrase)
        end
        t, small = Table((x,)), Table((zeros(Int, 2),); size=0)
        refuses(() -> compact!(t, trues(5)), :invalid_argument, "has 5 rows")
        refuses(() -> compact!(t, keep_if(six(), >(4))), :invalid_argument, "external=true")
        refuses(() -> keep_if(x, iseven), :invalid_argument, "fill a mask")
        refuses(() -> keep_if(UInt8[1], >(-1)), :invalid_argument, "outside the range")
        refuses(() -> partition!(t, x .> 4), :workspace_too_small, "for_partition=true")
        refuses(() -> append!(t, Table((zeros(2),))), :table_mismatch, "Float64")
        refuses(() -> split!(t, x, (small,)), :bad_label, "row 1 has label 5")
        error = refuses(() -> extract!(t, x .> 6, small), :overflow, "needs 4 rows")
        @test (error.needed, error.capacity) == (4, 2)
        @test live(t, x) == six()
        resize!(x, 100_000)
        refuses(() -> compact!(t, trues(6)), :invalid_argument, "was resized")
    end
end
