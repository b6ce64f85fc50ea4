// The operations that have started and not completed, as a tree of who waits for whom.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <mutex>
#include <string>
#include <vector>

#include <ex/inspect/escaping.hpp>
#include <ex/inspect/names.hpp>
#include <ex/inspect/outline.hpp>
#include <ex/inspect/step.hpp>

namespace ex::detail {

struct pending_step : step_identity {
    bool asked_to_stop;

    [[nodiscard]] std::string text() const {
        std::string line = detail::step_name(origin, label);
        if (origin.where.file != nullptr) line += "  at " + detail::line_name(origin.where);
        if (asked_to_stop) line += "  (asked to stop)";
        return detail::terminal_text(line);
    }
};

/// `steps` are in the order in which they started, so a parent comes before its children.
inline std::string draw_pending(const std::vector<pending_step>& steps) {
    constexpr std::size_t most_lines = 1000;

    std::vector<std::size_t> by_id(steps.size());
    for (std::size_t index = 0; index < steps.size(); ++index) by_id[index] = index;
    std::sort(by_id.begin(), by_id.end(),
              [&](std::size_t a, std::size_t b) { return steps[a].id < steps[b].id; });

    // The extra last entry lists the roots: the steps whose parent is not among these.
    std::vector<std::vector<std::size_t>> children(steps.size() + 1);
    for (std::size_t index = 0; index < steps.size(); ++index) {
        const std::uint64_t parent = steps[index].parent;
        const auto found = std::partition_point(by_id.begin(), by_id.end(),
                                                [&](std::size_t each) { return steps[each].id < parent; });
        children[found != by_id.end() && steps[*found].id == parent ? *found : steps.size()].push_back(index);
    }

    struct visit {
        std::size_t index;
        std::size_t next_child = 0;
    };
    std::vector<visit> path{{steps.size()}};
    std::vector<outline_line> lines;
    while (!path.empty() && lines.size() < most_lines) {
        if (path.back().next_child == children[path.back().index].size()) {
            path.pop_back();
            continue;
        }
        const std::size_t child = children[path.back().index][path.back().next_child++];
        lines.push_back({path.size() - 1, steps[child].text()});
        path.push_back({child});
    }
    if (lines.size() < steps.size()) {
        lines.push_back({0, "... and " + std::to_string(steps.size() - lines.size()) + " more"});
    }
    return detail::draw_outline(lines);
}

/// The tree of the running steps that have a watcher for which `matches(watcher)`.
template <class Matches>
std::string pending_tree(Matches matches) {
    std::vector<pending_step> steps;
    {
        const std::lock_guard guard(step::lock);
        for (const step* each = step::running.front(); each != nullptr; each = each->next) {
            if (each->has_watcher(matches)) steps.push_back({each->identity(), each->asked_to_stop()});
        }
    }
    return detail::draw_pending(steps);
}

}  // namespace ex::detail
