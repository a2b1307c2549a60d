// The steps that Python has decided on for one signature. _recipe.py writes them.
#pragma once

#include "slot.hpp"

#include <memory>

// A whole number: a sum of products of the slots' measures.
class Size {
    struct Term {
        int64_t coefficient;
        std::vector<uint32_t> measures; // Numbered through all slots.
    };
    std::vector<Term> terms;
    // Nearly every size is just one of these two, which are quicker to reach.
    int64_t constant = 0;
    int32_t measure = -1;

    static int64_t read(const Slots &slots, uint32_t number) {
        return slots[number / (2 * AK_MAX_RANK)].measures[number % (2 * AK_MAX_RANK)];
    }
    int64_t sum_of_terms(const Slots &slots) const;

  public:
    Size() = default;
    explicit Size(nb::handle written);
    int64_t of(const Slots &slots) const {
        return measure >= 0 ? read(slots, measure) : terms.empty() ? constant : sum_of_terms(slots);
    }
};

// A Python object: a constant, or one that is found in or made from the slots.
class Expression {
    enum Form { CONSTANT, GIVEN, VALUE, SIZE, TUPLE } form;
    nb::object constant;
    size_t slot = 0;
    Size size;
    std::vector<Expression> items;

  public:
    explicit Expression(nb::handle written);
    nb::object of(const Slots &slots) const;
};

struct Step {
    virtual ~Step() = default;
    // Fills the last slot.
    virtual void take(Slots &slots) const = 0;
};

struct Recipe {
    std::vector<std::unique_ptr<Step>> steps;
    Expression result;

    Recipe(const nb::list &written_steps, nb::handle written_result);
    Recipe(const Recipe &) = delete;
    nb::object follow(Slots &slots) const;
};
