@testset "$n rows, $(typeof(mask))" for n in (0, 1, 63, 64, 1000, 69_001),
    mask in (hash.(1:n) .% 3 .> 0, Vector{Bool}(hash.(1:n) .% 50 .> 0), Int32.(hash.(1:n) .% 2) .* Int32(256))

    old = (x=Float32.(1:n), v=reshape(collect(1.0:3n), 3, n), none=zeros(0, n),
        tag=[(i % UInt8, Float64(i)) for i in 1:n], part=view(collect(0:n+1), 2:n+1))
    selector = eltype(mask) == Bool ? mask : keep_where(mask)
    kept = findall(!=(0), mask)
    for (verb, order) in ((compact!, kept), (partition!, [kept; findall(==(0), mask)]))
        new = deepcopy(old)
        @test verb(selector, new) == length(kept)
        @test all(selectdim(a, ndims(a), 1:length(order)) == selectdim(b, ndims(b), order)
                  for (a, b) in zip(new, old))
    end
    ids = collect(1:n)
    @test sort(ids[1:compact_unordered!(selector, [ids])]) == kept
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

@testset "indices are not a mask" begin
    ids = [11, 12, 13, 14]
    for verb in (compact!, compact_unordered!, partition!),
        indices in (findall(!=(0), ids), 1:4, [2, 4], Int[])

        refuses(() -> verb(indices, (ids,)), :invalid_argument, "keep_where", "indices into a mask")
    end
    refuses(() -> extract!(Table((ids,)), [0, 1, 0, 1], Table((zero(ids),); size=0)), :invalid_argument,
        "holds Bool, not Int64")
    @test ids == [11, 12, 13, 14]
    @test ids[1:compact!(keep_where([0, 7, 0, -1]), (ids,))] == [12, 14]
end

@testset "a mask, key or labels for only the live rows" begin
    for selector in (x -> x[1:3] .> 4, x -> [true, false, true], x -> keep_if(view(x, 1:3), >(4)))
        x = six()
        @test live(compact!(Table((x,); size=3), selector(x)), x) == [5, 9]
    end
    x, gone = six(), zeros(Int, 6)
    t, outbox = Table((x,); size=3), Table((gone,); size=0)
    split!(t, [0, KeepIf.STAY, 0], [outbox])
    @test (live(t, x), live(outbox, gone)) == ([2], [5, 9])
end

@testset "labels of any form" begin
    for labels in (UInt8[1, 0, 1], view([1, 9, 0, 9, 1], 1:2:5), Int128[1, 0, 1])
        boxes = [Table((zeros(Int, 3),); size=0) for _ in 1:2]
        @test length(split!(Table(([7, 8, 9],)), labels, Iterators.Stateful(boxes))) == 0
        @test [live(box, box.arrays[1]) for box in boxes] == [[8], [7, 9]]
    end
    refuses(() -> split!(Table(([7],)), [0xff], ()), :bad_label, "label 255")
end

@testset "tables whose rows differ are refused" begin
    t = Table((x=[1, 0], y=[10, 0]); size=1)
    for other in ((y=[2], x=[20]), (x=[2], z=[20]), ([2], [20]), (x=[2], y=[20.0]), (x=[2], y=[20; 30;;]))
        refuses(() -> append!(t, Table(other)), :table_mismatch, "(x = (Int64, ()), y = (Int64, ()))")
    end
    @test append!(t, Table((x=[2], y=view([20, 30], 1:1)))).arrays == (x=[1, 2], y=[10, 20])
end

@testset "a deep copy is a table of its own" begin
    t = Table((x=six(),); size=5, for_partition=true)
    twin = deepcopy(t)
    partition!(twin, keep_if(twin.arrays.x, >(5)))
    @test (length(twin), twin.arrays.x) == (2, [9, 7, 5, 2, 4, 6])
    @test (length(t), t.arrays.x) == (5, six())
end

@testset "a step allocates nothing" begin
    function step!(t, outboxes, mask, labels)
        outbox = only(outboxes)
        (; x, v, id) = t.arrays
        compact!(resize!(t, 1000), keep_if(x, >(0.5)))
        partition!(t, mask)
        compact_unordered!(t, drop_if(view(v, 3, :), between(1, 2.5)))
        compact!(t, keep_if(x, between(1 // 2, π)))
        compact!(t, keep_if(id, !=(1 // 2)))
        extract!(t, keep_if(x, <(0.9)), empty!(outbox))
        split!(t, labels, outboxes)
        split!(t, view(labels, 1:length(t)), (outbox,))
        return length(append!(t, outbox))
    end
    make() = (x=collect(range(0, 1.0f0, 1000)), v=zeros(3, 1000), id=collect(1:1000))
    allocated(t, outboxes, mask, labels) = @allocated step!(t, outboxes, mask, labels)
    arguments = Table(make(); for_partition=true), [Table(make())], trues(1000), fill(KeepIf.STAY, 1000)
    allocated(arguments...)
    @test allocated(arguments...) == 0
end
