// describe shows what a sender is made of, without running it.
//
//     std::cout << ex::describe(ex::just(6) | ex::then(twice));
//
//     then -> value(int)  [16 bytes]
//     `- just -> value(int)  [16 bytes]
#pragma once

#include <cstddef>
#include <string>
#include <type_traits>
#include <vector>

#include <ex/algorithms/let.hpp>
#include <ex/inspect/children_of.hpp>
#include <ex/inspect/escaping.hpp>
#include <ex/inspect/named.hpp>
#include <ex/inspect/names.hpp>
#include <ex/inspect/outline.hpp>
#include <ex/kit/signatures.hpp>
#include <ex/sync_wait.hpp>

namespace ex {
namespace detail {

/// One operation of a description, which lists parents first.
struct described_node {
    std::size_t depth;
    std::string name;
    std::string completions = "?";
    std::string size{};
};

template <class... Signatures>
std::string completions_text(completion_signatures<Signatures...> /*set*/) {
    std::string text;
    (text.append(text.empty() ? "" : " | ")
         .append(detail::completion_text(static_cast<Signatures*>(nullptr))),
     ...);
    return text.empty() ? "never completes" : text;
}

/// The environment that `Sender` gives its children, if it declares one.
template <class Sender, class Env>
struct env_inside {
    using type = Env;
};

template <class Sender, class Env>
    requires requires { typename Sender::template env_for_children<Env>; }
struct env_inside<Sender, Env> {
    using type = typename Sender::template env_for_children<Env>;
};

class description {
public:
    template <class Env, class Sender>
    void add(const Sender* sender, std::size_t depth) {
        if constexpr (!made_by<Sender, schedule_from_t>) add_node<Env>(sender, depth++);
        using inner_env = typename env_inside<Sender, Env>::type;
        detail::visit_children(sender, [&](const auto* child) { this->add<inner_env>(child, depth); });
        add_second_senders<Env>(sender, depth);
    }

    [[nodiscard]] std::string text() const {
        std::vector<outline_line> lines;
        for (const described_node& node : nodes_) {
            const std::string size = node.size.empty() ? "" : "  [" + node.size + ']';
            lines.push_back(
                {node.depth, detail::terminal_text(node.name + " -> " + node.completions + size)});
        }
        return detail::draw_outline(lines);
    }

    [[nodiscard]] std::string mermaid() const {
        std::string diagram = "flowchart TD\n";
        std::vector<std::string> ancestors;
        for (std::size_t index = 0; index < nodes_.size(); ++index) {
            const described_node& node = nodes_[index];
            const std::string id = 'n' + std::to_string(index);
            diagram += "    " + id + "[\"" + detail::mermaid_text(node.name) + "<br/>" +
                       detail::mermaid_text(node.completions);
            diagram += (node.size.empty() ? "" : "<br/>" + node.size) + "\"]\n";
            ancestors.resize(node.depth);
            if (!ancestors.empty()) diagram += "    " + ancestors.back() + " --> " + id + '\n';
            ancestors.push_back(id);
        }
        return diagram;
    }

private:
    template <class Env, class Sender>
    void add_node([[maybe_unused]] const Sender* sender, std::size_t depth) {
        described_node node{depth, detail::sender_name(detail::spelling_of<Sender>())};
        if constexpr (made_by<Sender, named_t>) {
            if (sender != nullptr && !sender->data.text.empty()) node.name = sender->data.text;
        }
        if constexpr (sender_in<Sender, Env>)
            node.completions = detail::completions_text(kit::signatures_t<Sender, Env>{});
        if constexpr (sender_to<Sender, any_receiver_in<Env>> || !enable_sender<Sender>) {
            node.size = std::to_string(sizeof(connect_result_t<Sender, any_receiver_in<Env>>)) + " bytes";
        }
        nodes_.push_back(std::move(node));
    }

    template <class Env, class Sender>
    void add_second_senders(const Sender* /*sender*/, std::size_t /*depth*/) {}

    /// What the function of a let algorithm returns does not exist yet, but its type does.
    template <class Env, class Tag, class Channel, class Function, class Child>
        requires sender_in<let_sender<Tag, Channel, Function, Child>, Env>
    void add_second_senders(const let_sender<Tag, Channel, Function, Child>* /*sender*/,
                            [[maybe_unused]] std::size_t depth) {
        [[maybe_unused]] const auto add_one = [&]<class... Args>(list<Args...> /*arguments*/) {
            using second = std::remove_cvref_t<let_second_sender_t<Function, Args...>>;
            this->add<let_second_env_t<Channel, Child, Env>>(static_cast<const second*>(nullptr), depth);
        };
        [&]<class... Lists>(list<Lists...> /*signatures*/) {
            (add_one(Lists{}), ...);
        }(argument_lists_t<Channel, kit::child_signatures_t<Child, Env>>{});
    }

    std::vector<described_node> nodes_;
};

}  // namespace detail

/// The forms in which describe can answer.
enum class describe_format { text, mermaid };

/// Asks describe for a Mermaid flowchart: `describe(sender, ex::mermaid)`.
inline constexpr describe_format mermaid = describe_format::mermaid;

/// `describe(sender)` is the tree of the sender's operations, each with its name, its completions and its
/// size, children included, as they would be under sync_wait. Beyond the standard.
struct describe_t {
    template <detail::describable Sender>
    [[nodiscard]] std::string operator()(const Sender& sender,
                                         describe_format format = describe_format::text) const {
        detail::description tree;
        tree.add<sync_wait_env<never_stop_token>>(std::addressof(sender), 0);
        return format == describe_format::mermaid ? tree.mermaid() : tree.text();
    }

    template <class Other, class Why = why::expected_one_sender>
        requires(!detail::describable<Other>)
    auto operator()(const Other& other, describe_format format = describe_format::text) const;
};
inline constexpr describe_t describe{};

}  // namespace ex
