# Runs the extension, and the code for GPU tables, on a mock of CUDA.jl and the CPU back end.

pushfirst!(LOAD_PATH, joinpath(@__DIR__, "mock"))
using CUDA: CUDA, CuArray
popfirst!(LOAD_PATH)

@test KeepIf.space(CuArray(six())) == KeepIf.DEVICE
KeepIf.space(::CuArray) = KeepIf.HOST

memory_of(t::Table) = (t.arrays..., t.count)
memory_of(array::CuArray) = (array,)

# Whether a call in a new task ties all this memory to its stream, and readies the thread after that.
uses(call, things...) = fetch(@async begin
    call()
    CUDA.is_active() && all(array.user === current_task() for thing in things for array in memory_of(thing))
end)

@testset "a call ties all that it touches to the task's stream" begin
    x, mask, labels = CuArray(six()), CuArray(trues(6)), CuArray(fill(KeepIf.STAY, 6))
    t, outbox = Table((x,); for_partition=true), Table((CuArray(six()),); size=0)
    for verb in (compact!, compact_unordered!, partition!)
        @test uses(() -> verb(t, mask), t, mask)
    end
    @test uses(() -> extract!(t, keep_if(x, >(4)), outbox), t, outbox)
    @test uses(() -> split!(t, labels, [outbox]), t, labels, outbox)
    @test uses(() -> append!(t, outbox), t, outbox)
    @test uses(() -> resize!(t, 5), t.count)
    @test uses(() -> length(t), t.count)
    @test live(t, x) == [5, 9, 7, 6, 2]
end

@testset "the count is read after the work of another task" begin
    x = CuArray(six())
    t = Table((x,))
    task = Threads.@spawn compact!(t, keep_if(x, >(4)))
    wait(task)
    @test t.count.user === task
    @test length(t) == 4
    @test t.count.user === current_task()
end

@testset "what the library cannot read is evaluated on the GPU's side" begin
    for selector in (v -> keep_if(view(v, 2, :), >(4)), v -> CuArray([true, false, true]),
        v -> keep_if(CuArray(Float16.(six())), >(4.5); external=true))

        v = CuArray([(1:6)'; six()'])
        t = Table((v,); size=3)
        compact!(t, selector(v))
        @test CUDA.last_allocated[].user === current_task()
        @test v[1, 1:length(t)] == [1, 3]
    end
    t, outbox = Table((CuArray(six()),); size=2), Table((CuArray(six()),); size=0)
    split!(t, CuArray([0x00, 0x00]), (outbox,))
    @test (length(t), length(outbox)) == (0, 2)
end

@testset "memory spaces do not mix" begin
    x = CuArray(six())
    t = Table((x,))
    refuses(() -> Table((; x, y=six())), :wrong_memory_space, "array y is on the CPU")
    refuses(() -> compact!(t, trues(6)), :wrong_memory_space, "the mask is on the CPU")
    refuses(() -> compact!(CuArray(trues(6)), (six(),)), :wrong_memory_space, "the mask is on the GPU")
    refuses(() -> append!(t, Table((six(),); size=0)), :wrong_memory_space, "source is on the CPU")
    refuses(() -> Table((view(x, 1:2:6),)), :invalid_argument, "CuArray(a)")
    @test live(t, x) == six()
end
