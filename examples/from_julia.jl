# 69,000 live rows of 1,000,000. Each step draws new keys, keeps the rows with x > 0.5 and refills
# the table. It checks itself, and prints the time of a step beside logical indexing.
using KeepIf

function main(steps=200, capacity=1_000_000, live=69_000)
    x, energy = zeros(Float32, capacity), zeros(Float32, capacity)
    velocity, id = rand(Float32, 3, capacity), collect(1:capacity)
    particles = Table((; x, energy, velocity, id); size=live)
    ours, theirs, bytes = Float64[], Float64[], 0

    for step in 1:steps
        born = length(particles)+1:live
        id[born] .= step * capacity .+ born
        resize!(particles, live)
        x[1:live] .= rand.(Float32)

        push!(theirs, @elapsed expected = let keep = view(x, 1:live) .> 0.5
            @views map(copy, (x[1:live][keep], energy[1:live][keep], velocity[:, 1:live][:, keep], id[1:live][keep]))
        end)
        timed = @timed compact!(particles, keep_if(x, >(0.5)))
        push!(ours, timed.time)
        bytes = timed.bytes

        n = length(particles)
        expected == (x[1:n], energy[1:n], velocity[:, 1:n], id[1:n]) || error("wrong result")
    end
    median_us(times) = round(Int, sort(times)[end÷2] * 1e6)
    println("compact!: $(median_us(ours)) us and $bytes bytes allocated a step; ",
        "logical indexing: $(median_us(theirs)) us. The results agree.")
end

main()
