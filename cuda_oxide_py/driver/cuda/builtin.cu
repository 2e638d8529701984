// The runtime's own kernels: strided copies, fills, several copies in one, and the test hold.

// Axes are listed from the innermost, and the first one walks along a run of bytes.
struct Walk {
    long long count, axes, length[18], target[18], source[18];
};

struct alignas(16) Pattern {
    char bytes[256];
};

template <class Unit>
__device__ void move(char* target, const char* source, const Walk& walk) {
    long long step = (long long)gridDim.x * blockDim.x;
    for (long long i = (long long)blockIdx.x * blockDim.x + threadIdx.x; i < walk.count; i += step) {
        long long rest = i, to = 0, from = 0;
        for (int axis = 0; axis < walk.axes; ++axis) {
            long long index = rest % walk.length[axis];
            rest /= walk.length[axis];
            to += index * walk.target[axis];
            from += index * walk.source[axis];
        }
        *(Unit*)(target + to) = *(const Unit*)(source + from);
    }
}

__device__ void move(char* target, const char* source, const Walk& walk, int unit) {
    switch (unit) {
        case 16: return move<uint4>(target, source, walk);
        case 8: return move<long long>(target, source, walk);
        case 4: return move<int>(target, source, walk);
        case 2: return move<short>(target, source, walk);
        default: return move<char>(target, source, walk);
    }
}

extern "C" __global__ void ox_copy(char* target, const char* source, Walk walk, int unit) {
    move(target, source, walk, unit);
}

// A fill is a copy whose source is the pattern, with a stride of zero on every outer axis.
extern "C" __global__ void ox_fill(char* target, Pattern pattern, Walk walk, int unit) {
    __shared__ Pattern staged;
    for (int i = threadIdx.x; i < sizeof(Pattern); i += blockDim.x) staged.bytes[i] = pattern.bytes[i];
    __syncthreads();
    move(target, staged.bytes, walk, unit);
}

struct Moves {
    struct { char* target; const char* source; long long nbytes; } each[10];
};

// Each row of the grid copies one run of bytes. Its two ends must be equal modulo 16.
extern "C" __global__ void ox_moves(const Moves moves) {
    char* target = nullptr;
    const char* source = nullptr;
    long long nbytes = 0;
#pragma unroll  // An index that is not constant would copy the parameter to local memory.
    for (int row = 0; row < 10; ++row) {
        if (row != blockIdx.y) continue;
        target = moves.each[row].target, source = moves.each[row].source;
        nbytes = moves.each[row].nbytes;
    }
    long long first = (long long)blockIdx.x * blockDim.x + threadIdx.x;
    long long head = min(nbytes, -(long long)source & 15), words = (nbytes - head) / 16;
    for (long long i = first; i < words; i += (long long)gridDim.x * blockDim.x)
        ((uint4*)(target + head))[i] = ((const uint4*)(source + head))[i];
    if (first < head) target[first] = source[first];
    long long last = head + 16 * words + first;
    if (last < nbytes) target[last] = source[last];
}

// Gives up after a time, so that a test that deadlocks does not keep the GPU.
extern "C" __global__ void ox_hold(const volatile long long* flag, long long opens_at, long long cap_ns) {
    long long start, now;
    asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(start));
    do {
        asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
    } while (*flag < opens_at && now - start < cap_ns);
}
