six() = [5, 2, 9, 4, 7, 6]
live(t, array) = array[1:length(t)]

function refuses(call, code, phrases...)
    error = try
        call()
    catch thrown
        thrown
    end
    error isa Exception && !(error isa KeepIfError) && throw(error)
    @test error isa KeepIfError
    @test error.code == code
    for phrase in phrases
        @test occursin(phrase, error.message)
    end
    @test !occursin(r"keepif::|\{\d\}", error.message)
    return error
end
