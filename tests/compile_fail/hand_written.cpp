// Mistakes in a hand-written sender, operation, receiver or scheduler.
#include <exception>
#include <string>
#include <tuple>
#include <utility>

#include <ex/execution.hpp>

template <class Receiver>
struct operation {
    using operation_state_concept = ex::operation_state_tag;
    Receiver receiver;
    void start() & noexcept { ex::set_value(std::move(receiver)); }
};

// The right parts, from which each case takes those that it does not get wrong.
struct tagged {
    using sender_concept = ex::sender_tag;
};
struct declared {
    using completion_signatures = ex::completion_signatures<ex::set_value_t()>;
};
template <template <class> class Operation = operation>
struct connecting {
    template <class Receiver>
    Operation<Receiver> connect(Receiver receiver) const {
        return {std::move(receiver)};
    }
};
template <template <class> class Operation = operation>
struct sender_of : tagged, declared, connecting<Operation> {};

struct sink {
    using receiver_concept = ex::receiver_tag;
    void set_value() && noexcept {}
};

struct nearly_a_scheduler {
    static sender_of<> schedule() { return {}; }
    static auto query(ex::get_forward_progress_guarantee_t /*ask*/) noexcept {
        return ex::forward_progress_guarantee::parallel;
    }
};

// case: no_sender_tag
struct no_sender_tag_sender : declared, connecting<> {
#ifdef MISTAKE  // error: a_sender_needs_a_public_sender_concept
#else
    using sender_concept = ex::sender_tag;
#endif
};
void no_sender_tag() {
    ex::sync_wait(no_sender_tag_sender{} | ex::then([] {}));
}

// case: no_value_tuple
struct no_value_tuple_sender : connecting<> {
#ifdef MISTAKE  // error: or_a_value_tuple
#else
    using value_tuple = std::tuple<>;
#endif
};
void no_value_tuple() { ex::sync_wait(no_value_tuple_sender{}); }

// case: value_tuple_is_no_tuple
struct value_tuple_is_no_tuple_sender : connecting<> {
#ifdef MISTAKE  // error: value_tuple_must_be_a_std_tuple
    using value_tuple = void;
#else
    using value_tuple = std::tuple<>;
#endif
};
void value_tuple_is_no_tuple() {
    ex::sync_wait(value_tuple_is_no_tuple_sender{} | ex::then([] {}));
}

// case: no_signatures
struct no_signatures_sender : tagged, connecting<> {
#ifdef MISTAKE  // error: does_not_declare_its_completion_signatures
#else
    using completion_signatures = ex::completion_signatures<ex::set_value_t()>;
#endif
};
void no_signatures() {
    ex::sync_wait(no_signatures_sender{} | ex::then([] {}));
}

// case: signatures_are_a_tuple
struct signatures_are_a_tuple_sender : tagged, connecting<> {
#ifdef MISTAKE  // error: must_return_completion_signatures
    using completion_signatures = std::tuple<>;
#else
    using completion_signatures = ex::completion_signatures<ex::set_value_t()>;
#endif
};
void signatures_are_a_tuple() {
    ex::sync_wait(signatures_are_a_tuple_sender{} | ex::then([] {}));
}

// case: immovable
struct immovable_sender : sender_of<> {
#ifdef MISTAKE  // error: a_sender_must_be_movable
    ex::immovable state;
#else
    int state = 0;
#endif
};
void immovable() {
    ex::sync_wait(immovable_sender{} | ex::then([] {}));
}

// case: no_connect
struct no_connect_sender : tagged, declared {
#ifdef MISTAKE  // error: the_sender_has_no_connect_member
#else
    template <class Receiver>
    operation<Receiver> connect(Receiver receiver) const {
        return {std::move(receiver)};
    }
#endif
};
void no_connect() {
    ex::sync_wait(no_connect_sender{} | ex::then([] {}));
}

// case: connects_only_as_an_rvalue
struct single_use : tagged, declared {
    template <class Receiver>
    operation<Receiver> connect(Receiver receiver) && {
        return {std::move(receiver)};
    }
};
void connects_only_as_an_rvalue(const single_use& work) {
#ifdef MISTAKE  // error: connects_only_as_an_rvalue_use_std_move
    ex::sync_wait(work);
#else
    ex::sync_wait(single_use(work));
#endif
}

// case: no_operation_tag
template <class Receiver>
struct no_operation_tag_operation {
    Receiver receiver;
    void start() & noexcept { ex::set_value(std::move(receiver)); }
#ifdef MISTAKE  // error: an_operation_needs_a_public_operation_state_concept
#else
    using operation_state_concept = ex::operation_state_tag;
#endif
};
void no_operation_tag() { ex::sync_wait(sender_of<no_operation_tag_operation>{}); }

// case: start_may_throw
template <class Receiver>
struct start_may_throw_operation {
    using operation_state_concept = ex::operation_state_tag;
    Receiver receiver;
#ifdef MISTAKE  // error: an_operation_needs_a_public_start_that_is_noexcept
    void start() & { ex::set_value(std::move(receiver)); }
#else
    void start() & noexcept { ex::set_value(std::move(receiver)); }
#endif
};
void start_may_throw(ex::thread_pool::scheduler_type cpu) {
    ex::sync_wait(ex::starts_on(cpu, ex::when_all(sender_of<start_may_throw_operation>{})));
}

// case: awaited_start_may_throw
template <class Receiver>
struct awaited_start_may_throw_operation {
    using operation_state_concept = ex::operation_state_tag;
    Receiver receiver;
#ifdef MISTAKE  // error: an_operation_needs_a_public_start_that_is_noexcept
    void start() & { ex::set_value(std::move(receiver)); }
#else
    void start() & noexcept { ex::set_value(std::move(receiver)); }
#endif
};
ex::task<> awaited_start_may_throw() { co_await sender_of<awaited_start_may_throw_operation>{}; }

// case: connected_start_may_throw
template <class Receiver>
struct connected_start_may_throw_operation {
    using operation_state_concept = ex::operation_state_tag;
    Receiver receiver;
#ifdef MISTAKE  // error: an_operation_needs_a_public_start_that_is_noexcept
    void start() & { ex::set_value(std::move(receiver)); }
#else
    void start() & noexcept { ex::set_value(std::move(receiver)); }
#endif
};
void connected_start_may_throw() {
    auto op = ex::connect(ex::when_all(sender_of<connected_start_may_throw_operation>{}), sink{});
    ex::start(op);
}

// case: unmoved
template <class Receiver>
struct unmoved_operation {
    using operation_state_concept = ex::operation_state_tag;
    Receiver receiver;
#ifdef MISTAKE  // error: a_completion_consumes_the_receiver
    void start() & noexcept { ex::set_value(receiver); }
#else
    void start() & noexcept { ex::set_value(std::move(receiver)); }
#endif
};
void unmoved() { ex::sync_wait(sender_of<unmoved_operation>{}); }

// case: undeclared
template <class Receiver>
struct undeclared_operation {
    using operation_state_concept = ex::operation_state_tag;
    Receiver receiver;
#ifdef MISTAKE  // error: does_not_take_this_so
    void start() & noexcept { ex::set_value(std::move(receiver), 1); }
#else
    void start() & noexcept { ex::set_value(std::move(receiver)); }
#endif
};
void undeclared() { ex::sync_wait(sender_of<undeclared_operation>{}); }

// case: unlisted
template <class Receiver>
struct unlisted_operation {
    using operation_state_concept = ex::operation_state_tag;
    Receiver receiver;
#ifdef MISTAKE  // error: does_not_take_this_so
    void start() & noexcept { ex::set_value(std::move(receiver), 1); }
#else
    void start() & noexcept { ex::set_value(std::move(receiver)); }
#endif
};
void unlisted() {
    ex::sync_wait(sender_of<unlisted_operation>{} | ex::then([] {}));
}

// case: no_receiver_tag
struct no_receiver_tag_receiver {
    void set_value() && noexcept {}
#ifdef MISTAKE  // error: a_receiver_needs_a_public_receiver_concept
#else
    using receiver_concept = ex::receiver_tag;
#endif
};
void no_receiver_tag() {
    auto op = ex::connect(ex::just(), no_receiver_tag_receiver{});
    ex::start(op);
}

// case: no_set_error
struct no_set_error_receiver : sink {
#ifdef MISTAKE  // error: no_member_that_takes_this_completion, ex::set_error_t
#else
    void set_error(const std::exception_ptr& /*error*/) && noexcept {}
#endif
};
void no_set_error() {
    auto op = ex::connect(ex::just() | ex::then([] {}), no_set_error_receiver{});
    ex::start(op);
}

// case: set_value_wrong_parameter
struct set_value_wrong_parameter_receiver : sink {
#ifdef MISTAKE  // error: no_member_that_takes_this_completion, ex::set_value_t
    void set_value(const std::string& /*text*/) && noexcept {}
#else
    void set_value(int /*n*/) && noexcept {}
#endif
};
void set_value_wrong_parameter() {
    auto op = ex::connect(ex::just(1), set_value_wrong_parameter_receiver{});
    ex::start(op);
}

// case: set_stopped_may_throw
struct set_stopped_may_throw_receiver : sink {
#ifdef MISTAKE  // error: must_be_noexcept_and_return_void, ex::set_stopped_t
    void set_stopped() && {}
#else
    void set_stopped() && noexcept {}
#endif
};
void set_stopped_may_throw() {
    auto op = ex::connect(ex::just_stopped(), set_stopped_may_throw_receiver{});
    ex::start(op);
}

// case: move_may_throw
struct move_may_throw_receiver : sink {
#ifdef MISTAKE  // error: a_receivers_move_constructor_must_exist_and_be_noexcept
    const std::string name;
#else
    std::string name;
#endif
};
void move_may_throw() {
    auto op = ex::connect(ex::just(), move_may_throw_receiver{});
    ex::start(op);
}

// case: get_env_is_not_const
struct get_env_is_not_const_receiver : sink {
#ifdef MISTAKE  // error: a_receivers_get_env_must_be_const
    ex::env<> get_env() noexcept { return {}; }
#else
    [[nodiscard]] ex::env<> get_env() const noexcept { return {}; }
#endif
};
void get_env_is_not_const() {
    auto op = ex::connect(ex::just(), get_env_is_not_const_receiver{});
    ex::start(op);
}

// case: get_env_may_throw
struct get_env_may_throw_receiver : sink {
#ifdef MISTAKE  // error: get_env member must be noexcept
    ex::env<> get_env() const { return {}; }
#else
    [[nodiscard]] ex::env<> get_env() const noexcept { return {}; }
#endif
};
void get_env_may_throw() {
    auto op = ex::connect(ex::just() | ex::then([]() noexcept {}), get_env_may_throw_receiver{});
    ex::start(op);
}

// case: query_may_throw
struct query_may_throw_receiver : sink {
    [[nodiscard]] auto get_env() const noexcept { return *this; }
#ifdef MISTAKE  // error: query member must be noexcept
    static ex::never_stop_token query(ex::get_stop_token_t /*ask*/) { return {}; }
#else
    static ex::never_stop_token query(ex::get_stop_token_t /*ask*/) noexcept { return {}; }
#endif
};
void query_may_throw() {
    auto op = ex::connect(ex::when_all(ex::just()), query_may_throw_receiver{});
    ex::start(op);
}

// case: connect_arguments_swapped
void connect_arguments_swapped() {
#ifdef MISTAKE  // error: expected_a_sender_and_then_a_receiver
    auto op = ex::connect(sink{}, ex::just());
#else
    auto op = ex::connect(ex::just(), sink{});
    ex::start(op);
#endif
}

// case: start_a_temporary
void start_a_temporary() {
#ifdef MISTAKE  // error: keep_it_in_a_variable
    ex::start(ex::connect(ex::just(), sink{}));
#else
    auto op = ex::connect(ex::just(), sink{});
    ex::start(op);
#endif
}

// case: start_a_sender
void start_a_sender() {
    auto work = ex::just();
#ifdef MISTAKE  // error: connect_the_sender_first
    ex::start(work);
#else
    auto op = ex::connect(work, sink{});
    ex::start(op);
#endif
}

// case: no_scheduler_tag
struct no_scheduler_tag_scheduler : nearly_a_scheduler {
    bool operator==(const no_scheduler_tag_scheduler& /*other*/) const { return true; }
#ifdef MISTAKE  // error: a_scheduler_needs_a_public_scheduler_concept
#else
    using scheduler_concept = ex::scheduler_tag;
#endif
};
void no_scheduler_tag() { ex::sync_wait(ex::starts_on(no_scheduler_tag_scheduler{}, ex::just())); }

// case: no_equality
struct no_equality_scheduler : nearly_a_scheduler {
    using scheduler_concept = ex::scheduler_tag;
#ifdef MISTAKE  // error: a_scheduler_needs_a_const_operator_equals
#else
    bool operator==(const no_equality_scheduler& /*other*/) const { return true; }
#endif
};
void no_equality() { ex::sync_wait(ex::just() | ex::continues_on(no_equality_scheduler{})); }

// case: no_progress_guarantee
struct no_progress_guarantee_scheduler {
    using scheduler_concept = ex::scheduler_tag;
    bool operator==(const no_progress_guarantee_scheduler& /*other*/) const { return true; }
    static sender_of<> schedule() { return {}; }
#ifdef MISTAKE  // error: get_forward_progress_guarantee
#else
    static auto query(ex::get_forward_progress_guarantee_t /*ask*/) noexcept {
        return ex::forward_progress_guarantee::parallel;
    }
#endif
};
void no_progress_guarantee() { ex::sync_wait(ex::starts_on(no_progress_guarantee_scheduler{}, ex::just())); }

// case: not_assignable
struct not_assignable_scheduler : nearly_a_scheduler {
    using scheduler_concept = ex::scheduler_tag;
    bool operator==(const not_assignable_scheduler& /*other*/) const { return true; }
#ifdef MISTAKE  // error: a_scheduler_must_be_copyable_and_assignable
    const int context = 0;
#else
    int context = 0;
#endif
};
void not_assignable() { ex::sync_wait(ex::starts_on(not_assignable_scheduler{}, ex::just())); }

// case: schedule_returns_no_sender
struct schedule_returns_no_sender_scheduler : nearly_a_scheduler {
    using scheduler_concept = ex::scheduler_tag;
    bool operator==(const schedule_returns_no_sender_scheduler& /*other*/) const { return true; }
#ifdef MISTAKE  // error: must_be_const_and_return_a_sender
    static connecting<> schedule() { return {}; }
#else
    static sender_of<> schedule() { return {}; }
#endif
};
void schedule_returns_no_sender() {
    ex::sync_wait(ex::starts_on(schedule_returns_no_sender_scheduler{}, ex::just()));
}

// case: task_on_fallible
struct task_on_fallible_sender : tagged, connecting<> {
#ifdef MISTAKE  // error: a_task_cannot_run_on_this_start_scheduler
    using completion_signatures = ex::completion_signatures<ex::set_value_t(), ex::set_error_t(int)>;
#else
    using completion_signatures = ex::completion_signatures<ex::set_value_t()>;
#endif
};
struct task_on_fallible_scheduler : nearly_a_scheduler {
    using scheduler_concept = ex::scheduler_tag;
    bool operator==(const task_on_fallible_scheduler& /*other*/) const { return true; }
    static task_on_fallible_sender schedule() { return {}; }
};
void task_on_fallible(ex::task<> work) {
    ex::sync_wait(ex::starts_on(task_on_fallible_scheduler{}, std::move(work)));
}

// case: affine_on_fallible
struct affine_on_fallible_sender : tagged, connecting<> {
#ifdef MISTAKE  // error: the_start_scheduler_can_fail
    using completion_signatures = ex::completion_signatures<ex::set_value_t(), ex::set_error_t(int)>;
#else
    using completion_signatures = ex::completion_signatures<ex::set_value_t()>;
#endif
};
struct affine_on_fallible_scheduler : nearly_a_scheduler {
    using scheduler_concept = ex::scheduler_tag;
    bool operator==(const affine_on_fallible_scheduler& /*other*/) const { return true; }
    static affine_on_fallible_sender schedule() { return {}; }
};
void affine_on_fallible() {
    ex::sync_wait(ex::starts_on(affine_on_fallible_scheduler{}, ex::affine(sender_of<>{})));
}

// case: erased_start_may_throw
template <class Receiver>
struct erased_start_may_throw_operation {
    using operation_state_concept = ex::operation_state_tag;
    Receiver receiver;
#ifdef MISTAKE  // error: an_operation_needs_a_public_start_that_is_noexcept
    void start() & { ex::set_value(std::move(receiver)); }
#else
    void start() & noexcept { ex::set_value(std::move(receiver)); }
#endif
};
ex::any_sender<ex::set_value_t()> erased_start_may_throw() {
    return sender_of<erased_start_may_throw_operation>{};
}

// case: simple_has_no_start
template <class Receiver>
struct simple_operation {
    Receiver receiver;
#ifdef MISTAKE  // error: an_operation_needs_a_public_start
    void run() { receiver.set_value(); }
#else
    void start() { receiver.set_value(); }
#endif
};
struct simple_sender : connecting<simple_operation> {
    using value_tuple = std::tuple<>;
};
void simple_has_no_start() {
    ex::sync_wait(simple_sender{} | ex::then([] {}));
}

// case: adaptor_drops_a_channel
template <class Receiver>
struct relay {
    using receiver_concept = ex::receiver_tag;
    Receiver next;
#ifdef MISTAKE  // error: no_member_that_takes_this_completion, ex::set_stopped_t
#else
    void set_stopped() && noexcept { ex::set_value(std::move(next)); }
#endif
};
struct relaying : tagged, declared {
    template <class Receiver>
    auto connect(Receiver receiver) const {
        return ex::connect(ex::just_stopped(), relay<Receiver>{std::move(receiver)});
    }
};
void adaptor_drops_a_channel() { ex::sync_wait(relaying{}); }

// case: connect_lacks_the_receiver
void connect_lacks_the_receiver() {
#ifdef MISTAKE  // error: expected_a_sender_and_then_a_receiver
    auto op = ex::connect(ex::just());
#else
    auto op = ex::connect(ex::just(), sink{});
    ex::start(op);
#endif
}

// case: query_is_not_answered
void query_is_not_answered(ex::run_loop::scheduler_type cpu) {
#ifdef MISTAKE  // error: takes_an_environment_that_answers_it
    ex::get_scheduler(ex::env<>{});
#else
    ex::get_scheduler(ex::prop{ex::get_scheduler, cpu});
#endif
}

// case: receiver_cannot_stop
void receiver_cannot_stop() {
#ifdef MISTAKE  // error: does_not_take_this_so
    ex::set_stopped(sink{});
#else
    ex::set_value(sink{});
#endif
}
