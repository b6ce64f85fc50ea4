#pragma once

#include <cstddef>

namespace ex::detail {

/// A doubly linked list through the `next` and `previous` members of its nodes. It owns nothing and
/// never allocates: the nodes are operation states, which stay put until they complete.
template <class Node>
class intrusive_list {
public:
    [[nodiscard]] bool empty() const noexcept { return front_ == nullptr; }
    [[nodiscard]] Node* front() const noexcept { return front_; }

    /// Whether `node`, which is in no other list, is in this one.
    [[nodiscard]] bool contains(const Node* node) const noexcept {
        return node->previous != nullptr || node == front_;
    }

    void push_back(Node* node) noexcept {
        node->next = nullptr;
        node->previous = back_;
        (back_ != nullptr ? back_->next : front_) = node;
        back_ = node;
    }

    void push_front(Node* node) noexcept {
        node->previous = nullptr;
        node->next = front_;
        (front_ != nullptr ? front_->previous : back_) = node;
        front_ = node;
    }

    /// Null if the list is empty.
    Node* pop_front() noexcept { return front_ != nullptr ? remove(front_) : nullptr; }
    Node* pop_back() noexcept { return back_ != nullptr ? remove(back_) : nullptr; }

    Node* remove(Node* node) noexcept {
        (node->previous != nullptr ? node->previous->next : front_) = node->next;
        (node->next != nullptr ? node->next->previous : back_) = node->previous;
        node->next = nullptr;
        node->previous = nullptr;
        return node;
    }

    /// Moves all the nodes of `other` to the end.
    void append(intrusive_list& other) noexcept {
        if (other.empty()) return;
        other.front_->previous = back_;
        (back_ != nullptr ? back_->next : front_) = other.front_;
        back_ = other.back_;
        other = {};
    }

    /// Appends, oldest first, a stack of nodes that is linked through `next` from the newest. Returns
    /// their number.
    std::size_t append_stack(Node* newest) noexcept {
        if (newest == nullptr) return 0;
        std::size_t count = 0;
        Node* later = nullptr;
        for (Node* node = newest; node != nullptr; node = node->previous, ++count) {
            node->previous = node->next;
            node->next = later;
            later = node;
        }
        later->previous = back_;
        (back_ != nullptr ? back_->next : front_) = later;
        back_ = newest;
        return count;
    }

private:
    Node* front_ = nullptr;
    Node* back_ = nullptr;
};

}  // namespace ex::detail
