// akbench_cuda: the library beside CUB and a copy on a GPU, as ratios against targets.
#include "track.hpp"

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <exception>
#include <fnmatch.h>
#include <future>
#include <getopt.h>
#include <stdexcept>

namespace {

const char usage[] = R"(usage: akbench_cuda [OPTION...] [ROW...]

Times the library beside CUB and the fastest copy, interleaved, and checks every result.
A ROW is a name, a group such as "sum", or a pattern such as "*/f32". With none, every row runs.

  --device NAME     a GPU (default: cuda), or host; only CUDA has CUB
  --algorithm TEXT  "NAME key=value ..." or "auto", which is the default; repeatable
  --rounds N        samples of each contestant (default: 21)
  --size N          the large rows have 2^N elements (default: 28)
  --no-cub          leave CUB out; it needs a real GPU
  --workload FILE   add the rows to FILE, for aktune --workload, and stop
  --list            print the rows and stop
)";

struct Request {
    const char *device = "cuda", *workload = nullptr;
    int rounds = 21, log_length = 28;
    bool with_cub = true, lists = false;
    std::vector<std::string> patterns, algorithms;
};

int number_between(int lowest, int highest, const char *text) {
    char *end = nullptr;
    long number = std::strtol(text, &end, 10);
    if (*end || number < lowest || number > highest)
        throw std::invalid_argument(std::string(text) + " is not a number from " +
                                    std::to_string(lowest) + " to " + std::to_string(highest));
    return static_cast<int>(number);
}

Request read_request(int count, char **arguments) {
    const option options[] = {{"device", required_argument, nullptr, 'd'},
                              {"algorithm", required_argument, nullptr, 'a'},
                              {"rounds", required_argument, nullptr, 'r'},
                              {"size", required_argument, nullptr, 's'},
                              {"no-cub", no_argument, nullptr, 'n'},
                              {"workload", required_argument, nullptr, 'w'},
                              {"list", no_argument, nullptr, 'l'},
                              {"help", no_argument, nullptr, 'h'},
                              {}};
    Request request;
    for (int key; (key = getopt_long(count, arguments, "h", options, nullptr)) != -1;) {
        switch (key) {
        case 'd': request.device = optarg; break;
        case 'a':
            request.algorithms.emplace_back(optarg == std::string("auto") ? "" : optarg);
            break;
        case 'r': request.rounds = number_between(1, 10000, optarg); break;
        case 's': request.log_length = number_between(10, 30, optarg); break;
        case 'n': request.with_cub = false; break;
        case 'w': request.workload = optarg; break;
        case 'l': request.lists = true; break;
        case 'h': std::fputs(usage, stdout); std::exit(0);
        default: throw std::invalid_argument("see akbench_cuda --help");
        }
    }
    request.patterns.assign(arguments + optind, arguments + count);
    if (request.patterns.empty()) request.patterns = {"*"};
    if (request.algorithms.empty()) request.algorithms = {""};
    return request;
}

std::vector<GpuRow> choose_rows(const Request &request) {
    std::vector<GpuRow> all = gpu_rows(request.log_length), chosen;
    for (const std::string &pattern : request.patterns) {
        size_t before = chosen.size();
        for (const GpuRow &row : all)
            if (!fnmatch(pattern.c_str(), row.name.c_str(), FNM_LEADING_DIR)) chosen.push_back(row);
        if (chosen.size() == before)
            throw std::invalid_argument("no row matches " + pattern + "; see --list");
    }
    return chosen;
}

// Returns once all are done, so that none disturbs a timing.
std::vector<std::future<Case>> prepare(const Track &track, const GpuRow *rows, size_t count) {
    std::vector<std::future<Case>> cases;
    cases.reserve(count);
    for (size_t k = 0; k < count; k++)
        cases.push_back(std::async(std::launch::async, &Track::prepare, &track, rows[k]));
    for (const std::future<Case> &each : cases) each.wait();
    return cases;
}

bool run(const Request &request) {
    std::vector<GpuRow> rows = choose_rows(request);
    if (request.lists) {
        for (const GpuRow &row : rows) std::puts(row.name.c_str());
        return true;
    }
    Track track(request.device, request.algorithms);
    if (!request.workload) print_heading(track.description());
    bool all_right = true;
    const size_t batch = track.most_prepared(request.log_length);
    std::vector<std::future<Case>> cases;
    for (size_t k = 0; k < rows.size(); k++) {
        const GpuRow &row = rows[k];
        if (!request.workload && k % batch == 0)
            cases = prepare(track, &row, std::min(batch, rows.size() - k));
        try {
            if (request.workload)
                track.record(row, request.workload);
            else
                track.run(row, cases[k % batch].get(), request.rounds, request.with_cub);
        } catch (const std::exception &failure) {
            std::printf("%-32s FAILED: %s\n", row.name.c_str(), failure.what());
            all_right = false;
        }
        std::fflush(stdout);
    }
    return all_right;
}

} // namespace

// A ratio that falls short is reported; only a failed call or a wrong result is an error.
int main(int count, char **arguments) {
    try {
        return !run(read_request(count, arguments));
    } catch (const std::exception &failure) {
        std::fprintf(stderr, "akbench_cuda: %s\n", failure.what());
        return dynamic_cast<const std::invalid_argument *>(&failure) ? 2 : 1;
    }
}
