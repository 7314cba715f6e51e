module KeepIfCUDAExt

using CUDA
using KeepIf

KeepIf.on_gpu(::AnyCuArray) = true
KeepIf.is_strided(array::AnyCuArray) = array isa CuArray  # contiguous views are CuArrays too
KeepIf.address(array::CuArray) = Ptr{Cvoid}(UInt(pointer(array)))
KeepIf.new_count(::CuArray) = CUDA.zeros(Int64, 1)

function KeepIf.stream(::CuArray)
    CUDA.prepare_cuda_state()  # the task may have moved to a thread with another GPU current
    return Ptr{Cvoid}(CUDA.stream().handle)
end

end
