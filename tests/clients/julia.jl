# Uses libaf in the way that ArrayFire.jl does, and compares the results with Julia's own.
using Libdl, LinearAlgebra, Test

const library = "libaf.so.3"
const Handle = Ptr{Cvoid}
const TYPES = [Float32, ComplexF32, Float64, ComplexF64, Bool, Int32, UInt32, UInt8, Int64, UInt64,
               Int16, UInt16]
code_of(T) = Cint(findfirst(==(T), TYPES) - 1)

# As in the package, neither string is checked for null, and the message is never freed.
function check(code)
    code == 0 && return
    message = Ref{Cstring}(C_NULL)
    ccall((:af_get_last_error, library), Cvoid, (Ptr{Cstring}, Ptr{Int64}), message, Ref(0))
    error("$(error_name(code)): $(unsafe_string(message[]))")
end
error_name(code) = unsafe_string(ccall((:af_err_to_string, library), Cstring, (Cint,), code))

# `@af name(value::Type, ...)`. A function is bound when it is first used.
macro af(call)
    values = [esc(argument.args[1]) for argument in call.args[2:end]]
    types = Expr(:tuple, [argument.args[2] for argument in call.args[2:end]]...)
    :(check(ccall(($(QuoteNode(call.args[1])), library), Cint, $types, $(values...))))
end

function memory()
    counts = [Ref{Csize_t}(0) for _ in 1:4]
    @af af_device_mem_info(counts[1]::Ptr{Csize_t}, counts[2]::Ptr{Csize_t},
                           counts[3]::Ptr{Csize_t}, counts[4]::Ptr{Csize_t})
    (held = Int(counts[1][]), in_use = Int(counts[3][]))
end

# Julia's collector cannot see the device's memory, so the package watches it after each call.
const memory_limit = Ref(4 * 2^30)
const collections = Ref(0)
function watch_memory()
    if memory().in_use > memory_limit[]
        collections[] += 1
        GC.gc()
    end
    memory().held > memory_limit[] && @af af_device_gc()
end

mutable struct AFArray
    handle::Handle
    type::DataType
    function AFArray(handle::Handle)
        code = Ref{Cint}(-1)
        @af af_get_type(code::Ptr{Cint}, handle::Handle)
        finalizer(release, new(handle, TYPES[code[] + 1]))
    end
end
Base.unsafe_convert(::Type{Handle}, a::AFArray) = a.handle

# The last lines of this file watch three handles, to see that their finalizers succeed.
const watched = Set{Handle}()
const released = Threads.Atomic{Int}(0)
function release(a)
    @af af_release_array(a::Handle)
    if a.handle in watched && Threads.atomic_add!(released, 1) == 2
        Core.println("released at exit: 3 of 3")
    end
end

# `@made name(...)` calls a function whose first argument gets a new array.
macro made(call)
    out = gensym()
    insert!(call.args, 2, :($out::Ptr{Handle}))
    esc(:(let $out = Ref{Handle}(C_NULL)
        @af $call
        watch_memory()
        AFArray($out[])
    end))
end

AFArray(x::Array{T}) where {T} =
    @made af_create_array(x::Ptr{Cvoid}, ndims(x)::Cuint, [size(x)...]::Ptr{Int64},
                          code_of(T)::Cint)
function Base.size(a::AFArray)
    dims = [Ref(0) for _ in 1:4]
    @af af_get_dims(dims[1]::Ptr{Int64}, dims[2]::Ptr{Int64}, dims[3]::Ptr{Int64},
                    dims[4]::Ptr{Int64}, a::Handle)
    Tuple(dim[] for dim in dims[1:something(findlast(dim -> dim[] != 1, dims), 1)])
end
function Base.Array(a::AFArray)
    x = Array{a.type}(undef, size(a))
    @af af_get_data_ptr(x::Ptr{Cvoid}, a::Handle)
    x
end
filled(value, dims...) =
    @made af_constant(value::Cdouble, length(dims)::Cuint, [dims...]::Ptr{Int64}, 0::Cint)
randu(dims...) = @made af_randu(length(dims)::Cuint, [dims...]::Ptr{Int64}, 0::Cint)
Base.:+(a::AFArray, b::AFArray) = @made af_add(a::Handle, b::Handle, true::Bool)
Base.:*(a::AFArray, b::AFArray) = @made af_matmul(a::Handle, b::Handle, 0::Cint, 0::Cint)
Base.:\(a::AFArray, b::AFArray) = @made af_solve(a::Handle, b::Handle, 0::Cint)
Base.sin(a::AFArray) = @made af_sin(a::Handle)
Base.copy(a::AFArray) = @made af_retain_array(a::Handle)
evaluated(a) = (@af af_eval(a::Handle); watch_memory(); a)
function Base.sum(a::AFArray)
    real, imaginary = Ref(0.0), Ref(0.0)
    @af af_sum_all(real::Ptr{Cdouble}, imaginary::Ptr{Cdouble}, a::Handle)
    real[]
end

# `use` gets af_index_t structures for ranges, colons and arrays of positions from 0.
function with_indexers(use, keys)
    made = Ref{Ptr{Cvoid}}(C_NULL)
    @af af_create_indexers(made::Ptr{Ptr{Cvoid}})
    for (dim, key) in zip(0:3, keys)
        if key isa AFArray
            @af af_set_array_indexer(made[]::Ptr{Cvoid}, key::Handle, dim::Int64)
        elseif !(key isa Colon)
            range = key isa Int ? (key:key) : key
            @af af_set_seq_param_indexer(made[]::Ptr{Cvoid}, (first(range) - 1)::Cdouble,
                                         (last(range) - 1)::Cdouble, step(range)::Cdouble,
                                         dim::Int64, false::Bool)
        end
    end
    result = GC.@preserve keys use(made[])
    @af af_release_indexers(made[]::Ptr{Cvoid})
    result
end
Base.getindex(a::AFArray, keys...) = with_indexers(keys) do indexers
    @made af_index_gen(a::Handle, length(keys)::Int64, indexers::Ptr{Cvoid})
end
Base.setindex!(a::AFArray, values::AFArray, keys...) = with_indexers(keys) do indexers
    out = Ref(a.handle)
    @af af_assign_gen(out::Ptr{Handle}, a::Handle, length(keys)::Int64, indexers::Ptr{Cvoid},
                      values::Handle)
    if out[] != a.handle
        release(a)
        a.handle = out[]
    end
end

function launches()
    statistics = zeros(UInt64, 4)
    @af kiln_get_statistics(statistics::Ptr{UInt64})
    statistics[1]
end

# The package's __init__.
dlopen(library)
const backend = Dict("cpu" => 1, "cuda" => 2, "opencl" => 4)[ENV["JULIA_ARRAYFIRE_BACKEND"]]
@af af_set_backend(backend::Cint)
@af af_init()
@af af_info()
@af af_set_seed(rand(UInt64)::UInt64)

@testset "libaf from Julia $VERSION" begin
    @testset "errors" begin
        @test error_name(0) == "Success"
        message(call) = try call(); "" catch error; error.msg end
        @test occursin("device is -5", message(() -> @af af_set_device((-5)::Cint)))
        @test occursin("3 columns", message(() -> randu(2, 3) * randu(2, 3)))
        @test occursin("oneAPI", message(() -> @af af_set_backend(8::Cint)))
        load(name) = @made af_load_image(name::Cstring, true::Bool)
        @test occursin("absent.png", message(() -> load("absent.png")))
    end

    @testset "$T" for T in TYPES
        x = rand(T, 5, 4, 3)
        @test AFArray(x).type == T && Array(AFArray(x)) == x
        @test Array(AFArray(x)[2:4, :, 3]) == x[2:4, :, 3]
    end

    # Julia has already loaded a BLAS and an LLVM of its own.
    @testset "libraries, in $T" for T in TYPES[1:4]
        x, y = rand(T, 200, 200) + 200I, rand(T, 200, 50)
        @test Array(AFArray(x) * AFArray(y)) ≈ x * y
        @test Array(AFArray(x) \ AFArray(y)) ≈ x \ y
        waves = [cis(-2π * j * k / 200) for j in 0:199, k in 0:199]
        @test Array(@made af_fft(AFArray(y)::Handle, 1::Cdouble, 0::Int64)) ≈ waves * y
        sorted = @made af_sort(AFArray(real(x))::Handle, 0::Cuint, true::Bool)
        @test Array(sorted) == sort(real(x), dims = 1)
    end
    @testset "a kernel busy enough to be compiled" begin
        x = rand(Float32, 2^22)
        a, expected = AFArray(x), sum(sin.(sin.(x) + x))
        @test all(sum(sin(sin(a) + a)) ≈ expected for _ in 1:100)
    end

    @testset "assignment" begin
        x, y = rand(Float32, 6, 5), rand(Float32, 2, 5)
        a = AFArray(x)
        shared, pending, before = copy(a), a + a, copy(x)
        a[2:3, :], x[2:3, :] = AFArray(y), y
        a[AFArray(Int32[5, 0]), :], x[[6, 1], :] = AFArray(y), y
        a[:, 1], x[:, 1] = a[:, 2], x[:, 2]
        @test (Array(a), Array(shared), Array(pending)) == (x, before, 2before)
    end

    @testset "deprecated functions" begin
        x = rand(Float32, 50)
        a, squares = AFArray(x), sum(abs2, x .- sum(x) / 50)
        real, imaginary = Ref(0.0), Ref(0.0)
        # As in ArrayFire 3.10. The package expects the flag's older, opposite meaning.
        for (flag, count) in ((false, 50), (true, 49))
            @af af_var_all(real::Ptr{Cdouble}, imaginary::Ptr{Cdouble}, a::Handle, flag::Bool)
            @test real[] ≈ squares / count
        end
        @test Array(@made af_stdev(a::Handle, 0::Int64)) ≈ [sqrt(squares / 50)]
        pointer = Ref{Ptr{Cvoid}}(C_NULL)
        @af af_alloc_device(pointer::Ptr{Ptr{Cvoid}}, 1024::Int64)
        @test pointer[] != C_NULL
        @af af_free_device(pointer[]::Ptr{Cvoid})
    end

    @testset "watching memory runs nothing" begin
        a = evaluated(randu(1000))
        before = launches()
        b = sin(a + a) + a
        @test launches() == before
        @test Array(b) ≈ sin.(2Array(a)) + Array(a)
    end

    @testset "finalizers, in the middle of other work" begin
        GC.gc()
        start = memory().in_use
        memory_limit[] = start + 2^26
        function add_up(steps)
            total, most = filled(0, 2^20), 0
            for _ in 1:steps
                total = evaluated(total + filled(1, 2^20))
                most = max(most, memory().held)
            end
            sum(total), most
        end
        total, most = add_up(100)
        @test total == 100 * 2^20
        @test collections[] > 0 && most < start + 2^27
        GC.gc()
        @test memory().in_use <= start
        memory_limit[] = 4 * 2^30
    end

    @testset "finalizers, on other threads" begin
        totals = zeros(8)
        Threads.@threads for task in 1:8
            @af af_set_backend(backend::Cint)
            total = filled(0, 1000)
            for step in 1:500
                total = total + filled(task, 1000)
                step % 250 == 0 && GC.gc(false)
            end
            totals[task] = sum(total)
        end
        @test totals == 500_000 * (1:8)
    end
end

# Julia finalizes these as it exits: one in memory, one pending, and one with work under way.
const stored = evaluated(randu(500, 500))
const survivors = [stored, sin(stored), stored * stored]
union!(watched, [a.handle for a in survivors])
