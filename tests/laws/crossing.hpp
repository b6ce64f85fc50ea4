// The crossing tries every kind of wait (the rows) under every adaptor (the columns), in every place. Each
// column is a step that does nothing, so whatever holds of a row alone must hold under it.
//
// Rows and columns meet at run time, through any_sender, so each is compiled only once.
#pragma once

#include <ex/extras.hpp>

#include <atomic>
#include <exception>
#include <functional>
#include <memory>
#include <string>
#include <utility>
#include <vector>

namespace laws {

using work = ex::any_sender<ex::set_value_t(int), ex::set_error_t(std::exception_ptr), ex::set_stopped_t()>;

/// What a column sends for a stop, if it has had to make a value of that.
inline constexpr int stop_as_value = -1;

/// The item of a row that does not count its items.
inline constexpr int unnumbered = 0;

/// Something to wait for. Its items are 1, 2 and so on, or `unnumbered`.
class source {
public:
    virtual ~source() = default;

    /// A call that succeeds after feed(), or soon if the source needs no feeding.
    virtual work call() = 0;

    /// A call that does not succeed while the source is not fed.
    virtual work call_in_vain() { return call(); }

    virtual void feed() {}
};

enum trait : unsigned {
    none = 0,
    selects = 1,         ///< takes part in the select of when_any
    may_be_cut = 2,      ///< a row that fails with stopped_error once a call has been stopped
    needs_threads = 4,   ///< a row that cannot run in virtual time
    serves_many = 8,     ///< a row whose waiting callers can all succeed
    drops_at_stop = 16,  ///< a column that may drop a value when it is stopped, as the standard says
    ignores_stop = 32,   ///< a column
};

struct row {
    std::string name;
    unsigned traits;
    std::function<std::unique_ptr<source>(ex::nursery)> make;
};

/// What a column may use.
struct surroundings {
    ex::task_scheduler home;
    ex::nursery scope;
};

struct column {
    std::string name;
    unsigned traits;
    work (*apply)(work child, const surroundings& around);
};

struct place {
    std::string name;
    bool has_threads;

    /// Makes a context, and returns a function that runs a task on it.
    std::function<std::function<std::string(ex::task<std::string>)>()> open;
};

template <class Entry>
std::vector<Entry>& all() {
    static std::vector<Entry> entries;
    return entries;
}

/// A constant of this type adds its entries to the list.
template <class Entry>
struct listed {
    listed(std::initializer_list<Entry> entries) { all<Entry>().insert(all<Entry>().end(), entries); }
};

template <class Source>
std::unique_ptr<source> make(ex::nursery scope) {
    if constexpr (std::is_constructible_v<Source, ex::nursery>) {
        return std::make_unique<Source>(scope);
    } else {
        return std::make_unique<Source>();
    }
}

/// Turns whatever a call sends into `unnumbered`.
struct no_number {
    int operator()(const auto&... /*values*/) const noexcept { return unnumbered; }
};

/// Turns what a read sends into its item.
struct number_of {
    int operator()(const std::optional<int>& item) const {
        if (!item) throw std::logic_error("an end was faked");
        return *item;
    }
};

/// The base of a source that is fed through a channel.
struct fed_source : source {
    void feed() override {
        if (!items.try_send(++fed)) throw std::logic_error("the channel is full");
    }

    ex::channel<int> items{4};
    int fed = 0;
};

/// A wait that only a stop ends.
work endless();

/// What the story tells, or "stopped".
std::string run_on(const ex::any_scheduler& scheduler, ex::task<std::string> story);

}  // namespace laws
