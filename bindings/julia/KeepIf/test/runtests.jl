using KeepIf
using Test

include("support.jl")

@testset "KeepIf" begin
    @testset "$name" for name in ("verbs", "thresholds", "arrays", "errors", "tasks", "extension")
        include("$name.jl")
    end
end
