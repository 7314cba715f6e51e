# These need several threads to find anything; scripts/test_julia.sh gives them four.

in_tasks(body, n) = fetch.([Threads.@spawn body(i) for i in 1:n])

# One round is too short to be sure that the tasks overlap.
@testset "tasks share an outbox" begin
    n, gone = 100_000, zeros(Int, 800_000)
    outbox = Table((gone,))
    tables = [Table((zeros(Int, n),)) for _ in 1:8]
    complete = count(1:50) do _
        empty!(outbox)
        in_tasks(8) do i
            t = resize!(tables[i], n)
            t.arrays[1] .= (i-1)*n+1:i*n
            i % 3 == 0 ? extract!(t, falses(n), outbox) :
            i % 3 == 1 ? split!(t, zeros(Int8, n), (outbox,)) : append!(outbox, t)
        end
        length(outbox) == 8n && isperm(gone)
    end
    @test complete == 50
end

@testset "tasks share a table and its buffers" begin
    n, rounds = 20_000, 100
    t = Table((collect(1:n),))
    boxes = [Table((zeros(Int, 2rounds),); size=0) for _ in 1:4]
    # Task i takes the row at place i, so a mask or a list of outboxes from another task would show.
    in_tasks(4) do i
        mask, labels = (1:n) .!= i, ifelse.((1:n) .== i, Int128(0), Int128(KeepIf.STAY))
        for _ in 1:rounds
            extract!(t, mask, boxes[i])
            split!(t, labels, (boxes[i],))
        end
    end
    @test length.(boxes) == fill(2rounds, 4)
    @test sort(reduce(vcat, live(table, table.arrays[1]) for table in [t; boxes])) == 1:n
end

@testset "calls that name tables in opposite orders do not deadlock" begin
    tables = [Table((collect(100i+1:100i+30),); size=10) for i in 1:3]
    labels = [isodd(row) ? 0 : 1 for row in 1:30]
    tasks = Threads.@spawn in_tasks(3) do i
        for round in 1:2000
            split!(tables[i], labels, (tables[mod1(i + 1, 3)], tables[mod1(i + 2, 3)]))
            round % 500 == 0 && GC.gc(false)
        end
    end
    @test timedwait(() -> istaskdone(tasks), 120) == :ok
    fetch(tasks)
    @test sort(reduce(vcat, live(t, t.arrays[1]) for t in tables)) == [101:110; 201:210; 301:310]
end

@testset "a task that waits for a table holds up neither its thread nor the collector" begin
    t = Table((six(),))
    waiting = @lock t.lock begin
        task = @async length(compact!(t, trues(6)))
        yield()
        GC.gc(false)
        @test !istaskdone(task)
        task
    end
    @test fetch(waiting) == 6
end

@testset "each task gets its own error" begin
    results = in_tasks(16) do i
        t = Table((six(),))
        all(1:200) do _
            yield()
            try
                resize!(t, 100 + i)
                false
            catch error
                error.needed == 100 + i && occursin(string(100 + i), error.message)
            end
        end
    end
    @test all(results)
end
