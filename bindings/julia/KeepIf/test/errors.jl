@testset "bad arrays" begin
    x = six()
    for (other, phrase) in ((zeros(6, 3), "array y has 3 rows"), (fill("a", 6), "holds String"),
        (fill(1), "no dimensions"), ((six(),), "not an array"),
        (Union{Int,Missing}[1:6;], "cannot be moved as bytes"))
        refuses(() -> compact!(x .> 4, (x=x, y=other)), :invalid_argument, phrase)
    end
    refuses(() -> Table(x), :invalid_argument, "(x,)")
    refuses(() -> Table(Dict(:x => x)), :invalid_argument, "NamedTuple(d)")
    refuses(() -> Table(()), :invalid_argument, "at least one")
    @test x == six()
end

@testset "a message names arrays as the user did" begin
    x, whole, v = six(), zeros(Int, 7), zeros(Int, 2, 6)
    # The library sees no array without bytes.
    refuses(() -> Table((zeros(0, 6), x, six(), x)), :overlap, "array 2 and array 4")
    refuses(() -> Table((speed=x, none=zeros(0, 6), v=v, id=x)), :overlap, "array speed and array id")
    refuses(() -> Table((; x, head=view(whole, 1:6), tail=view(whole, 2:7))), :overlap,
        "array head and array tail overlap")
    refuses(() -> Table(NamedTuple{(Symbol("column 7"), :y)}((x, x))), :overlap, "array column 7 and")

    t = Table((; x, v))
    refuses(() -> compact!(t, keep_if(view(vec(v), 1:6), >(0))), :invalid_argument, "array v",
        "view(array, 1, :)")
    refuses(() -> split!(t, view(vec(v), 2:7), ()), :overlap, "a copy of the labels")
    refuses(() -> append!(t, Table((; x, v=copy(v)))), :overlap, "array x")
    @test live(t, x) == six()
end

@testset "a refused call changes nothing" begin
    x = six()
    t, small = Table((x,)), Table((zeros(Int, 2),); size=0)
    refuses(() -> compact!(t, trues(5)), :invalid_argument, "the mask has 5 rows")
    refuses(() -> compact!(t, keep_if(six(), >(4))), :invalid_argument, "external=true")
    refuses(() -> keep_if(x, iseven), :invalid_argument, "fill a mask")
    refuses(() -> partition!(t, x .> 4), :workspace_too_small, "for_partition=true")
    refuses(() -> append!(t, Table((zeros(2),))), :table_mismatch, "Float64")
    refuses(() -> append!(t, t), :overlap)
    refuses(() -> split!(t, zeros(Int, 6), (small, small)), :overlap)
    refuses(() -> resize!(t, 7), :bad_count, "7")
    refuses(() -> split!(t, [0, 0, 5, 0, 0, 0], (small,)), :bad_label, "row 3 has label 5", "KeepIf.STAY")
    error = refuses(() -> extract!(t, x .> 6, small), :overflow, "needs 4 rows")
    @test (error.needed, error.capacity) == (4, 2)
    @test (live(t, x), length(small)) == (six(), 0)
end

@testset "a count that was set out of range is refused" for count in (-1, 1000)
    x = six()
    t = Table((x,))
    t.count[1] = count
    refuses(() -> compact!(t, falses(6)), :bad_count)
    refuses(() -> compact!(t, view(falses(12), 1:2:12)), :bad_count)
    @test x == six()
end

@testset "an overflow leaves the source's rows" begin
    main, inbox = Table((collect(1:10),); size=8), Table((collect(1:5),))
    refuses(:overflow, "needs 13 rows") do
        append!(main, inbox)
        empty!(inbox)
    end
    @test (length(main), length(inbox)) == (8, 5)
end

@testset "the constants are those of keepif.h" begin
    header = read(joinpath(@__DIR__, "../../../../include/keepif/keepif.h"), String)
    function members(enum)
        body = match(Regex("enum keepif_$enum \\{(.*?)\\} keepif_$enum;", "s"), header)[1]
        code = replace(body, r"/\*.*?\*/"s => "")
        return [found[1] for found in eachmatch(r"KEEPIF_(?:REASON_)?(\w+)", code)]
    end
    spelled(values) = [uppercase(string(value)) for value in values]
    @test members("status") == ["OK"; spelled(KeepIf.CODES)]
    @test members("reason") == spelled(instances(KeepIf.Reason))
    @test members("relation") == spelled(instances(KeepIf.Relation))
    @test members("type") == spelled(KeepIf.TYPES)
    @test Set(keys(KeepIf.REMEDIES)) == setdiff(Set(instances(KeepIf.Reason)), [KeepIf.GENERAL])
end
