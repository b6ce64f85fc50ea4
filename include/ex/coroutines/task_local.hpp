// task_local is a variable whose value follows the work, as a thread_local's follows a thread.
//
//     ex::task_local<long> request_id;
//     handle(request) | request_id.with(42)
//     const long* id = co_await request_id.get();   // anywhere inside handle()
//
// The value lies in the operation of `with`. The environment points to the innermost such operation, and each
// points to the one around it.
#pragma once

#include <memory>
#include <type_traits>
#include <utility>

#include <ex/algorithms/read_env.hpp>
#include <ex/kit/algorithm.hpp>
#include <ex/kit/child_receiver.hpp>
#include <ex/kit/operation_base.hpp>
#include <ex/kit/sender_base.hpp>
#include <ex/kit/storage.hpp>

namespace ex {

namespace why {
struct a_task_local_has_no_set_so_pipe_the_work_into_its_with;
}  // namespace why

namespace detail {

/// One variable's value. It is also the environment that leads to it.
struct local_binding {
    const void* variable;
    const void* value;
    const local_binding* outer;

    const local_binding* query(get_task_locals_t /*ask*/) const noexcept { return this; }
};

template <class T>
struct local_value {
    const void* variable;
    T value;
};

template <class T>
struct find_local {
    const void* variable;

    template <class Env>
    const T* operator()(const Env& env) const noexcept {
        for (const local_binding* each = detail::task_locals_in(env); each != nullptr; each = each->outer) {
            if (each->variable == variable) return static_cast<const T*>(each->value);
        }
        return nullptr;
    }
};

template <class T, class Child, class Receiver>
class task_local_operation : public kit::operation_base<Receiver, local_value<T>> {
public:
    using child_receiver = kit::receiver_ref<Receiver, local_binding>;

    template <class Source>
    task_local_operation(Source&& given, Child&& child, Receiver&& next)
        : task_local_operation::operation_base(std::move(next), std::forward<Source>(given)),
          binding_{this->data.variable, std::addressof(this->data.value),
                   detail::task_locals_in(ex::get_env(this->receiver))},
          child_(ex::connect(std::forward<Child>(child),
                             child_receiver{std::addressof(this->receiver), &binding_})) {}

    void start() & noexcept { ex::start(child_); }

private:
    local_binding binding_;
    connect_result_t<Child, child_receiver> child_;
};

template <class Tag, class T, class Child>
struct [[nodiscard]] task_local_sender
    : kit::adaptor_sender<task_local_sender<Tag, T, Child>, Tag, local_value<T>, Child> {
    using task_local_sender::adaptor_sender::connect;

    template <class Self, class Receiver,
              class Operation = task_local_operation<T, kit::like_t<Self, Child>, Receiver>>
    static Operation connect(Self&& self, Receiver receiver) noexcept(
        kit::nothrow_connect<Self, Receiver, typename Operation::child_receiver>) {
        return {kit::forward_like<Self>(self.data), kit::forward_like<Self>(self.child), std::move(receiver)};
    }
};

struct task_local_t : kit::adaptor<task_local_t, why::expected_one_sender> {
    template <sender Sender, class T>
    static task_local_sender<task_local_t, T, std::decay_t<Sender>> make_sender(Sender&& sender,
                                                                                local_value<T> given) {
        return {{std::move(given), std::forward<Sender>(sender)}};
    }
};

}  // namespace detail

/// A variable that has a value only inside `with`. The object holds nothing but is known by its address, so
/// any threads may use it at once. It does not allocate. Beyond the standard.
template <class T>
class task_local {
    static_assert(std::is_same_v<T, std::decay_t<T>> && kit::storable<T>,
                  "task_local<T> needs a T that can be moved, and is not a reference, const or void");

public:
    constexpr task_local() noexcept = default;
    task_local(task_local&&) = delete;

    /// An adaptor, inside whose sender the variable has this value.
    [[nodiscard]] auto with(T value) const {
        return detail::task_local_t{}(detail::local_value<T>{this, std::move(value)});
    }

    /// A sender of a pointer to the value of the innermost `with`, or of null if there is none.
    detail::read_env_sender<detail::find_local<T>> get() const noexcept {
        return read_env_t::make_sender(detail::find_local<T>{this});
    }

    template <class Value, class Why = why::a_task_local_has_no_set_so_pipe_the_work_into_its_with>
    auto set(Value&& value) const;

private:
    [[maybe_unused]] char takes_room_ = 0;  // so that no two variables share an address
};

}  // namespace ex
