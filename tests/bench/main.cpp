// akbench: the library beside a copy and its peers on CPU devices, as ratios against targets.
#include "bench.hpp"

#include <cstdio>
#include <cstdlib>
#include <exception>
#include <fnmatch.h>
#include <getopt.h>

namespace {

const char usage[] = R"(usage: akbench [OPTION...] [ROW...]

Times the library beside a copy and its peers, interleaved, and checks every result.
A ROW is a name, a group such as "axes", or a pattern such as "cliffs/types/*/min".
With none, every row runs but for the group "cliffs".

  --device NAME     host or an OpenCL CPU device; may be repeated (default: host, opencl)
  --algorithm TEXT  "NAME key=value ..." in place of Auto
  --rounds N        samples of each contestant (default: 9)
  --list            print the rows and stop

Example: POCL_AFFINITY=1 akbench --device opencl scan/i32 axes
)";

struct Request {
    std::vector<std::string> devices, patterns;
    const char *algorithm = nullptr;
    int rounds = 9;
    bool lists = false;
};

[[noreturn]] void refuse(const std::string &reason) {
    std::fprintf(stderr, "akbench: %s\n", reason.c_str());
    std::exit(2);
}

int read_rounds(const char *text) {
    char *end = nullptr;
    long rounds = std::strtol(text, &end, 10);
    if (*end || rounds < 1 || rounds > 10000)
        refuse(std::string("--rounds takes 1 to 10000, not ") + text);
    return static_cast<int>(rounds);
}

Request read_request(int count, char **arguments) {
    const option options[] = {
        {"device", required_argument, nullptr, 'd'}, {"algorithm", required_argument, nullptr, 'a'},
        {"rounds", required_argument, nullptr, 'r'}, {"list", no_argument, nullptr, 'l'},
        {"help", no_argument, nullptr, 'h'},         {}};
    Request request;
    for (int key; (key = getopt_long(count, arguments, "h", options, nullptr)) != -1;) {
        switch (key) {
        case 'd': request.devices.emplace_back(optarg); break;
        case 'a': request.algorithm = optarg; break;
        case 'r': request.rounds = read_rounds(optarg); break;
        case 'l': request.lists = true; break;
        case 'h': std::fputs(usage, stdout); std::exit(0);
        default: refuse("see akbench --help");
        }
    }
    request.patterns.assign(arguments + optind, arguments + count);
    if (request.devices.empty()) request.devices = {"host", "opencl"};
    return request;
}

Rows choose_rows(const Request &request) {
    Rows rows, chosen;
    add_scan_rows(rows);
    add_everyday_rows(rows);
    add_operation_rows(rows);
    add_overhead_rows(rows);
    add_group_rows(rows);
    add_sort_rows(rows);
    add_text_rows(rows);
    if (request.patterns.empty() && !request.lists) return rows;
    add_cliff_rows(rows);
    if (request.patterns.empty()) return rows;

    for (const std::string &pattern : request.patterns) {
        size_t before = chosen.size();
        for (const Row &row : rows)
            if (!fnmatch(pattern.c_str(), row.name.c_str(), FNM_LEADING_DIR)) chosen.push_back(row);
        if (chosen.size() == before) refuse("no row matches " + pattern + "; see akbench --list");
    }
    return chosen;
}

bool run_rows(const Request &request, const std::string &device, const Rows &rows) {
    Bench bench(device, request.algorithm, request.rounds);
    print_heading(device + ": " + ak_device_get(bench.device, "name") + ", " +
                  ak_device_get(bench.device, "driver"));
    bool all_right = true;
    for (const Row &row : rows) {
        if (!(row.devices & (bench.on_host() ? HOST : OPENCL))) continue;
        try {
            row.run(bench, row.name);
        } catch (const std::exception &failure) {
            std::printf("%-32s FAILED: %s\n", row.name.c_str(), failure.what());
            all_right = false;
        }
    }
    return all_right;
}

} // namespace

// A ratio that falls short is reported; only a failed call or a wrong result is an error.
int main(int count, char **arguments) {
    Request request = read_request(count, arguments);
    Rows rows = choose_rows(request);
    if (request.lists) {
        for (const Row &row : rows) std::puts(row.name.c_str());
        return 0;
    }
    bool all_right = true;
    for (const std::string &device : request.devices) {
        try {
            all_right &= run_rows(request, device, rows);
        } catch (const std::exception &failure) {
            std::fprintf(stderr, "akbench: %s\n", failure.what());
            all_right = false;
        }
    }
    return !all_right;
}
