# An array moves only if its memory is all there is to it.

# Like a masked array, it has contiguous memory and more state beside it.
struct Masked <: DenseVector{Int}
    data::Vector{Int}
    hidden::BitVector
end
Base.size(a::Masked) = size(a.data)
Base.getindex(a::Masked, i::Int) = a.hidden[i] ? 0 : a.data[i]
Base.elsize(::Type{Masked}) = sizeof(Int)
Base.unsafe_convert(::Type{Ptr{Int}}, a::Masked) = pointer(a.data)

offset(vector) = view([first(vector); vector], Base.IdentityUnitRange(2:length(vector)+1))
alternate = [false, true, false, true, false, true]

@testset "a $(nameof(typeof(array))) is refused, and its copy moves" for array in (
    Masked(six(), isodd.(1:6)), view(Masked(six(), trues(6)), 1:6), reshape(Masked(six(), trues(6)), 1, 6),
    reinterpret(Float64, Masked(six(), trues(6))), codeunits("keepif"), 1:6, isodd.(1:6),
    view(collect(1:12), 1:2:12), view(six(), 6:-1:1), view(six(), [1, 1, 2, 3, 4, 5]),
    view(reshape(collect(1:18), 3, 6), 1:2, :), complex.(six(), 1)', transpose([six() six()]),
    PermutedDimsArray([six() six()], (2, 1)))

    x, before = six(), Array(array)
    refuses(() -> compact!(alternate, (; x, array)), :invalid_argument, "array array is a", "Array(a)")
    @test (x, array) == (six(), before)
    copied = Array(array)
    @test compact!(alternate, (copied,)) == 3
    @test selectdim(copied, ndims(array), 1:3) == selectdim(before, ndims(array), 2:2:6)
end

@testset "plain memory moves, and its neighbours stay" begin
    whole, pairs, planes = collect(0:7), [(i, -i) for i in 1:6], [six() -six()]
    memory = copyto!(Memory{Int}(undef, 6), six())
    arrays = Any[reshape(view(whole, 2:7), 1, 6), reinterpret(reshape, Int, pairs), memory]
    @test compact!(alternate, arrays) == 3
    @test whole[[1:4; 8]] == [0, 2, 4, 6, 7]
    @test pairs[1:3] == [(2, -2), (4, -4), (6, -6)]
    @test memory[1:3] == [2, 4, 6]
    @test planes[1:compact!(alternate, eachcol(planes)), :] == [2 -2; 4 -4; 6 -6]
    @test compact!(alternate, (zeros(0, 6), fill(nothing, 6))) == 3
end

@testset "a mask or key is read by its elements" begin
    unaligned = reinterpret(Int64, view(zeros(UInt8, 49), 2:49)) .= alternate
    for selector in (view(.!alternate, 6:-1:1), view(repeat(alternate; inner=2), 1:2:12),
        view([trues(1); alternate], 2:7), keep_where(Masked(six(), isodd.(1:6))),
        keep_where(Int128.(alternate) .<< 100), keep_where(unaligned),
        keep_if(BitVector(alternate), >(0.5); external=true))

        x = six()
        @test x[1:compact!(selector, (x,))] == [2, 4, 6]
    end
    points = [1 2 3 4; 5 6 7 8; 9 2 -7 0]
    @test points[1, 1:compact!(keep_if(view(points, 3, :), between(-3, 3)), (points,))] == [2, 4]
    refuses(() -> compact!(keep_if(view(copy(points), 3, :), >(0)), (points,)), :invalid_argument,
        "external=true")
end

# Like a lazy map, or a file of arrays, it makes a new array at each read.
struct Copies <: AbstractVector{Vector{Int}}
    arrays::Vector{Vector{Int}}
end
Base.size(c::Copies) = size(c.arrays)
Base.getindex(c::Copies, i::Int) = copy(c.arrays[i])

@testset "a vector that hands out copies is refused" begin
    refuses(() -> compact!(alternate, Copies([six()])), :invalid_argument, "hands out copies")
    arrays = collect(Copies([six(), six()]))
    @test compact!(alternate, arrays) == 3
    @test first.(arrays, 3) == [[2, 4, 6], [2, 4, 6]]
end

@testset "offset axes are refused" begin
    x = six()
    refuses(() -> Table((x, offset(six()))), :invalid_argument, "array 2 has offset axes")
    refuses(() -> compact!(offset(alternate), (x,)), :invalid_argument, "the mask has offset axes")
    refuses(() -> split!(Table((x,)), offset(fill(KeepIf.DISCARD, 6)), ()), :invalid_argument, "offset axes")
    @test x == six()
end

@testset "a resized array is refused, whether or not it moved" begin
    for room in (6, 100)
        x = sizehint!(six(), room)
        t = Table((; x); size=5)
        push!(x, 8)
        refuses(() -> compact!(t, trues(6)), :invalid_argument, "array x was resized")
        refuses(() -> append!(Table((x=six(),); size=0), t), :invalid_argument, "array x was resized")
        @test live(compact!(Table(t.arrays; size=length(t)), x .> 4), x) == [5, 9, 7]
    end
end
