// A small look-back scan, written right in several ways and then with one bug at a time.
// It composes maps x -> m * x + c, with m and c the halves of a word, so operand order matters.
typedef unsigned int u32;
typedef unsigned long long u64;

enum { THREADS = 64, ITEMS = 4, TILE = THREADS * ITEMS };
enum Staging { PLAIN, ASYNC, BULK };
enum Status { ONE_WORD, RELEASE_ACQUIRE, FENCES };
enum Bug {
    NONE,
    NO_BARRIER,
    NO_WARP_BARRIER,
    NO_RELEASE,
    NO_ACQUIRE,
    NO_FENCE,
    NO_WAIT,
    NO_PROXY_FENCE,
    PLAIN_SPIN,
    TORN_STATUS,
    SWAPPED,
    OVER_READ,
    SHARED_OVERRUN,
    MISALIGNED,
    UNINITIALISED,
    TILE_BY_BLOCK_INDEX,
    LANE_MISSING,
    ENDLESS
};

struct Shared {
    u32 tile[TILE];
    u64 mbarrier;
    u32 totals[THREADS], ticket, carry;
};
extern __shared__ __align__(16) char shared_bytes[];

__noinline__ u32 compose(u32 a, u32 b) {
    return (a >> 16) * (b >> 16) << 16 | ((b >> 16) * a + b) & 0xFFFF;
}

template <Staging staging, Bug bug> uint4 load(Shared &shared, const u32 *tile) {
    u32 *to = shared.tile + threadIdx.x * ITEMS;
    const u32 *from = tile + threadIdx.x * ITEMS + (bug == OVER_READ ? 4 : bug == MISALIGNED);
    u32 address = __cvta_generic_to_shared(to),
        barrier = __cvta_generic_to_shared(&shared.mbarrier);
    if (staging == PLAIN) return *(const uint4 *)from;
    if (staging == ASYNC) {
        asm volatile("cp.async.cg.shared.global [%0], [%1], 16;" ::"r"(address), "l"(from)
                     : "memory");
        if (bug != NO_WAIT) asm volatile("cp.async.wait_all;" ::: "memory");
        return *(uint4 *)to;
    }
    if (threadIdx.x == 0) {
        asm volatile("mbarrier.init.shared.b64 [%0], 1;" ::"r"(barrier) : "memory");
        if (bug != NO_PROXY_FENCE) asm volatile("fence.proxy.async;" ::: "memory");
        asm volatile("mbarrier.arrive.expect_tx.shared.b64 _, [%0], %1;" ::"r"(barrier),
                     "r"(TILE * 4));
        asm volatile("cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes "
                     "[%0], [%1], %2, [%3];" ::"r"(address),
                     "l"(from), "r"(TILE * 4), "r"(barrier)
                     : "memory");
    }
    __syncthreads();
    if (bug != NO_WAIT)
        asm volatile("{ .reg .pred p; again: mbarrier.try_wait.parity.shared.b64 p, [%0], 0;"
                     "@!p bra again; }" ::"r"(barrier)
                     : "memory");
    return *(uint4 *)to;
}

// A status is a value and then a flag.
template <Status kind, Bug bug> void publish(u32 *status, u32 value) {
    if (bug == TORN_STATUS) {
        asm volatile("st.relaxed.gpu.v2.u32 [%0], {%1, 1};" ::"l"(status), "r"(value) : "memory");
    } else if (kind == ONE_WORD) {
        *(volatile u64 *)status = 1ull << 32 | value;
    } else {
        status[0] = value;
        if (kind == FENCES && bug != NO_FENCE) __threadfence();
        if (kind == FENCES || bug == NO_RELEASE)
            asm volatile("st.relaxed.gpu.u32 [%0], 1;" ::"l"(status + 1) : "memory");
        else
            asm volatile("st.release.gpu.u32 [%0], 1;" ::"l"(status + 1) : "memory");
    }
}

template <Status kind, Bug bug> u32 await(u32 *status) {
    u64 word = 0;
    u32 flag = 0;
    while (kind == ONE_WORD && !(word >> 32)) {
        if (bug == PLAIN_SPIN) word = *(u64 *)status;
        if (bug != PLAIN_SPIN) word = *(volatile u64 *)status;
        __nanosleep(20);
    }
    if (kind == ONE_WORD) return word;
    while (!flag) {
        if (kind == FENCES || bug == NO_ACQUIRE)
            asm volatile("ld.relaxed.gpu.u32 %0, [%1];" : "=r"(flag) : "l"(status + 1) : "memory");
        else
            asm volatile("ld.acquire.gpu.u32 %0, [%1];" : "=r"(flag) : "l"(status + 1) : "memory");
    }
    if (kind == FENCES) __threadfence();
    return status[0];
}

template <Staging staging, Status kind, Bug bug> void scan(u32 *dst, const u32 *src, u32 *scratch) {
    const u32 neutral = 1 << 16, thread = threadIdx.x;
    Shared &shared = *(Shared *)shared_bytes;
    if (thread == 0 && bug != UNINITIALISED) shared.carry = neutral;
    if (thread == 0)
        shared.ticket = bug == TILE_BY_BLOCK_INDEX ? blockIdx.x : atomicAdd(scratch, 1);
    __syncthreads();
    u32 tile = shared.ticket, *status = scratch + 2 + 2 * tile;

    uint4 x = load<staging, bug>(shared, src + tile * TILE);
    x.y = compose(x.x, x.y), x.z = compose(x.y, x.z), x.w = compose(x.z, x.w);
    shared.totals[thread + (bug == SHARED_OVERRUN ? TILE : 0)] = x.w;
    if (bug != NO_WARP_BARRIER) __syncwarp();
    u32 before = neutral;
    for (u32 other = thread & 32; other < thread; other++)
        before = compose(before, shared.totals[other]);
    u32 warp_total = compose(before, x.w);
    if (bug != LANE_MISSING || thread != 5) warp_total = __shfl_sync(~0u, warp_total, 31);
    __syncthreads();
    if (thread == 0) shared.totals[0] = warp_total;
    __syncthreads();

    if (thread == THREADS - 1) {
        u32 carry = tile ? await<kind, bug>(status - 2) : neutral;
        publish<kind, bug>(status, compose(compose(carry, shared.totals[0]), warp_total));
        if (tile) shared.carry = carry;
    }
    if (bug != NO_BARRIER) __syncthreads();
    if (thread >= 32) before = compose(shared.totals[0], before);
    before = bug == SWAPPED ? compose(before, shared.carry) : compose(shared.carry, before);
    while (bug == ENDLESS && before != 1) asm volatile("add.u32 %0, %0, 0;" : "+r"(before));
    ((uint4 *)dst)[tile * THREADS + thread] = make_uint4(
        compose(before, x.x), compose(before, x.y), compose(before, x.z), compose(before, x.w));
}

#define KERNEL(name, staging, kind, bug)                                                           \
    extern "C" __global__ void name(u32 *dst, const u32 *src, u32 *scratch) {                      \
        scan<staging, kind, bug>(dst, src, scratch);                                               \
    }

KERNEL(right_with_one_word, PLAIN, ONE_WORD, NONE)
KERNEL(right_with_release, ASYNC, RELEASE_ACQUIRE, NONE)
KERNEL(right_with_fences, BULK, FENCES, NONE)
KERNEL(no_barrier, PLAIN, ONE_WORD, NO_BARRIER)
KERNEL(no_warp_barrier, PLAIN, ONE_WORD, NO_WARP_BARRIER)
KERNEL(no_release, PLAIN, RELEASE_ACQUIRE, NO_RELEASE)
KERNEL(no_acquire, PLAIN, RELEASE_ACQUIRE, NO_ACQUIRE)
KERNEL(no_fence, PLAIN, FENCES, NO_FENCE)
KERNEL(no_async_wait, ASYNC, ONE_WORD, NO_WAIT)
KERNEL(no_bulk_wait, BULK, ONE_WORD, NO_WAIT)
KERNEL(no_proxy_fence, BULK, ONE_WORD, NO_PROXY_FENCE)
KERNEL(plain_spin, PLAIN, ONE_WORD, PLAIN_SPIN)
KERNEL(torn_status, PLAIN, ONE_WORD, TORN_STATUS)
KERNEL(swapped_operands, PLAIN, ONE_WORD, SWAPPED)
KERNEL(over_read, PLAIN, ONE_WORD, OVER_READ)
KERNEL(shared_overrun, PLAIN, ONE_WORD, SHARED_OVERRUN)
KERNEL(misaligned, PLAIN, ONE_WORD, MISALIGNED)
KERNEL(uninitialised, PLAIN, ONE_WORD, UNINITIALISED)
KERNEL(tile_by_block_index, PLAIN, ONE_WORD, TILE_BY_BLOCK_INDEX)
KERNEL(lane_missing, PLAIN, ONE_WORD, LANE_MISSING)
KERNEL(endless, PLAIN, ONE_WORD, ENDLESS)
