// Copies and reads by a team of pinned threads.
#include "yardstick.hpp"

#include <atomic>
#include <condition_variable>
#include <cstring>
#include <mutex>
#include <sched.h>
#include <thread>

#ifdef __x86_64__
#include <immintrin.h>
#endif

namespace {

class Team {
  public:
    Team() {
        cpu_set_t mask;
        require(!sched_getaffinity(0, sizeof mask, &mask), "the affinity mask cannot be read");
        for (int processor = 0; processor < CPU_SETSIZE; processor++)
            if (CPU_ISSET(processor, &mask))
                threads.emplace_back(&Team::serve, this, threads.size(), processor);
    }
    Team(const Team &) = delete;
    Team &operator=(const Team &) = delete;
    ~Team() {
        run(nullptr);
        for (std::thread &thread : threads) thread.join();
    }

    // No work ends the threads.
    void run(const std::function<void(size_t, size_t)> *next) {
        std::unique_lock<std::mutex> lock(mutex);
        work = next;
        running = threads.size();
        generation++;
        begun.notify_all();
        ended.wait(lock, [&] { return running == 0; });
    }

  private:
    void serve(size_t index, int processor) {
        cpu_set_t mask;
        CPU_ZERO(&mask);
        CPU_SET(processor, &mask);
        sched_setaffinity(0, sizeof mask, &mask);
        std::unique_lock<std::mutex> lock(mutex);
        for (long served = 0;; served++) {
            begun.wait(lock, [&] { return generation > served; });
            const auto *mine = work;
            lock.unlock();
            if (mine) (*mine)(index, threads.size());
            lock.lock();
            if (--running == 0) ended.notify_one();
            if (!mine) return;
        }
    }

    std::mutex mutex;
    std::condition_variable begun, ended;
    const std::function<void(size_t, size_t)> *work = nullptr;
    size_t running = 0;
    long generation = 0;
    std::vector<std::thread> threads;
};

#ifdef __AVX__
using Vector = long long __attribute__((vector_size(32)));
#else
using Vector = long long __attribute__((vector_size(16)));
#endif
constexpr size_t line = 64;

void stream(char *to, const char *from) {
    Vector value;
    std::memcpy(&value, from, sizeof value);
#if defined(__AVX__)
    _mm256_stream_si256(reinterpret_cast<__m256i *>(to), value);
#elif defined(__x86_64__)
    _mm_stream_si128(reinterpret_cast<__m128i *>(to), value);
#else
    std::memcpy(to, &value, sizeof value);
#endif
}

template <size_t ahead> void copy_streaming(char *to, const char *from, size_t bytes) {
    for (size_t at = 0; at < bytes; at += line) {
        if (ahead) __builtin_prefetch(from + at + ahead);
        for (size_t part = 0; part < line; part += sizeof(Vector))
            stream(to + at + part, from + at + part);
    }
    std::atomic_thread_fence(std::memory_order_seq_cst);
}

void copy_plainly(char *to, const char *from, size_t bytes) {
    std::memcpy(to, from, bytes);
}

// The sum is stored, or the reads would be optimised away.
template <size_t ahead> void read(char *to, const char *from, size_t bytes) {
    Vector sum = {};
    for (size_t at = 0; at < bytes; at += line) {
        if (ahead) __builtin_prefetch(from + at + ahead);
        for (size_t part = 0; part < line; part += sizeof(Vector))
            sum ^= *reinterpret_cast<const Vector *>(from + at + part);
    }
    if (bytes) std::memcpy(to, &sum, sizeof sum);
}

// Each thread takes whole cache lines; what is left over is too little to matter.
Contestant shared_out(const char *name, Bench &bench, size_t bytes,
                      void (*way)(char *, const char *, size_t)) {
    return {name, [&bench, bytes, way] {
                double seconds = 0;
                bench.with_memory(bytes, [&](char *dst, const char *src) {
                    seconds = timed("", [&] {
                                  on_every_processor([&](size_t index, size_t count) {
                                      size_t share = bytes / count / line * line;
                                      way(dst + index * share, src + index * share, share);
                                  });
                              }).sample();
                });
                return seconds;
            }};
}

// The threads meet after each copy, as those of a call must.
Contestant repeated_copy(Bench &bench, size_t bytes, bool is_shared) {
    return {"copy", [&bench, bytes, is_shared] {
                const size_t repeats = (size_t{1} << 27) / bytes;
                double seconds = 0;
                std::atomic<size_t> arrivals{0};
                bench.with_memory(bytes, [&](char *dst, const char *src) {
                    on_every_processor([&](size_t index, size_t count) {
                        if (!is_shared && index) return;
                        size_t team = is_shared ? count : 1, share = bytes / team, turns = 0;
                        Work copy = [&] {
                            std::memcpy(dst + index * share, src + index * share, share);
                            turns++;
                            for (arrivals += is_shared; is_shared && arrivals < turns * team;)
                                continue;
                        };
                        copy();
                        double own = seconds_of([&] {
                            for (size_t run = 0; run < repeats; run++) copy();
                        });
                        if (!index) seconds = own;
                    });
                });
                return seconds / static_cast<double>(repeats);
            }};
}

} // namespace

void on_every_processor(const std::function<void(size_t, size_t)> &work) {
    static Team team;
    team.run(&work);
}

Side fastest_copy(Bench &bench, size_t bytes) {
    return {shared_out("copy", bench, bytes, copy_plainly),
            shared_out("copy", bench, bytes, copy_streaming<0>),
            shared_out("copy", bench, bytes, copy_streaming<1024>)};
}

Side cached_copy(Bench &bench, size_t bytes) {
    return {repeated_copy(bench, bytes, false), repeated_copy(bench, bytes, true)};
}

Side fastest_read(Bench &bench, size_t bytes) {
    return {shared_out("read", bench, bytes, read<0>),
            shared_out("read", bench, bytes, read<1024>)};
}
