// Times contestants against each other, and prints the ratios.
#ifndef AKSCAN_BENCH_RACE_HPP
#define AKSCAN_BENCH_RACE_HPP

#include <functional>
#include <string>
#include <vector>

using Work = std::function<void()>;

struct Contestant {
    std::string name;
    std::function<double()> sample; // Seconds for one run.
};

double seconds_of(const Work &work);

// Short work is warmed up and repeated within each sample.
Contestant timed(std::string name, Work work);

// `prepare` comes before each run, off the clock.
Contestant timed(std::string name, Work prepare, Work work);

struct Result {
    std::string name;
    double seconds;
};

// Several ways to do one thing, of which the fastest counts.
using Side = std::vector<Contestant>;

// Samples every contestant in turn, `rounds` times. Gives each side's best median.
std::vector<Result> race(const std::vector<Side> &sides, int rounds);

// A ratio to reach or to stay under; one of zero is only reported.
struct Target {
    double value = 0;
    bool is_ceiling = false;
};

void print_heading(const std::string &device);
void print_ratio(const std::string &row, const std::string &measure, double ratio, Target target,
                 const std::string &detail);

// The ratio is how many times faster `ours` is than `theirs`.
void print_speed(const std::string &row, const Result &ours, const Result &theirs, double target);

std::string spell_seconds(double seconds);

#endif
