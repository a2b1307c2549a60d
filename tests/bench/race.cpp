// Sampling, medians and the table.
#include "race.hpp"

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <thread>

double seconds_of(const Work &work) {
    auto start = std::chrono::steady_clock::now();
    work();
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

Contestant timed(std::string name, Work work) {
    return {std::move(name), [work = std::move(work)] {
                constexpr double long_enough = 2e-3;
                for (long repeats = 1;; repeats *= 4) {
                    double seconds = seconds_of([&] {
                        for (long run = 0; run < repeats; run++) work();
                    });
                    if (seconds >= long_enough) return seconds / static_cast<double>(repeats);
                }
            }};
}

Contestant timed(std::string name, Work prepare, Work work) {
    return {std::move(name), [prepare = std::move(prepare), work = std::move(work)] {
                prepare();
                return seconds_of(work);
            }};
}

std::vector<Result> race(const std::vector<Side> &sides, int rounds) {
    std::vector<std::vector<double>> samples;
    for (const Side &side : sides) samples.resize(samples.size() + side.size());
    for (int round = 0; round < rounds; round++) {
        auto into = samples.begin();
        for (const Side &side : sides)
            for (const Contestant &contestant : side) {
                // The previous contestant's threads may still be spinning.
                std::this_thread::sleep_for(std::chrono::milliseconds(1));
                into++->push_back(contestant.sample());
            }
    }

    std::vector<Result> results;
    auto from = samples.begin();
    for (const Side &side : sides) {
        Result best{"", 0};
        for (const Contestant &contestant : side) {
            std::sort(from->begin(), from->end());
            double median = (*from)[from->size() / 2];
            if (best.name.empty() || median < best.seconds) best = {contestant.name, median};
            ++from;
        }
        results.push_back(best);
    }
    return results;
}

std::string spell_seconds(double seconds) {
    static const char *const units[] = {"s", "ms", "us", "ns"};
    int unit = 0;
    for (; unit < 3 && seconds < 1; unit++) seconds *= 1000;
    char text[32];
    std::snprintf(text, sizeof text, "%.3g %s", seconds, units[unit]);
    return text;
}

static void print_line(const char *row, const char *measure, const char *target, const char *ratio,
                       const char *verdict, const char *detail) {
    std::printf("%-42s %-32s %8s %8s  %-5s  %s\n", row, measure, target, ratio, verdict, detail);
    std::fflush(stdout);
}

void print_heading(const std::string &device) {
    std::printf("\n%s\n", device.c_str());
    print_line("row", "measure", "target", "measured", "", "medians");
}

void print_ratio(const std::string &row, const std::string &measure, double ratio, Target target,
                 const std::string &detail) {
    char wanted[16] = "", measured[16];
    std::snprintf(measured, sizeof measured, "%.2f", ratio);
    const char *verdict = "";
    if (target.value > 0) {
        std::snprintf(wanted, sizeof wanted, "%s %.2f",
                      target.is_ceiling ? "<=" : ">=", target.value);
        bool holds = target.is_ceiling ? ratio <= target.value : ratio >= target.value;
        verdict = holds ? "holds" : "SHORT";
    }
    print_line(row.c_str(), measure.c_str(), wanted, measured, verdict, detail.c_str());
}

void print_speed(const std::string &row, const Result &ours, const Result &theirs, double target) {
    print_ratio(row, "speed / " + theirs.name, theirs.seconds / ours.seconds, {target},
                spell_seconds(ours.seconds) + " against " + spell_seconds(theirs.seconds));
}
