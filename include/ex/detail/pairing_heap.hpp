#pragma once

#include <utility>

namespace ex::detail {

/// An intrusive priority queue. Pushing takes constant time; removing any node, amortised O(log n).
///
/// A node has `first_child`, `sibling` and `before` (its previous sibling, or else its parent), and says
/// with `precedes(other)` whether it comes out first.
template <class Node>
class pairing_heap {
public:
    [[nodiscard]] Node* top() const noexcept { return root_; }

    void push(Node* node) noexcept {
        node->first_child = nullptr;
        node->sibling = nullptr;
        node->before = nullptr;
        root_ = meld(root_, node);
    }

    void remove(Node* node) noexcept {
        Node* orphans = meld_siblings(node->first_child);
        if (node == root_) {
            root_ = orphans;
            return;
        }
        (node->before->first_child == node ? node->before->first_child : node->before->sibling) =
            node->sibling;
        if (node->sibling != nullptr) node->sibling->before = node->before;
        root_ = meld(root_, orphans);
    }

private:
    /// Makes the later of two roots the first child of the other.
    static Node* meld(Node* parent, Node* child) noexcept {
        if (parent == nullptr) return child;
        if (child == nullptr) return parent;
        if (child->precedes(*parent)) parent = std::exchange(child, parent);
        child->sibling = parent->first_child;
        if (child->sibling != nullptr) child->sibling->before = child;
        child->before = parent;
        parent->first_child = child;
        return parent;
    }

    /// Melds in pairs from the left, then the pairs from the right, which is what keeps the tree shallow.
    static Node* meld_siblings(Node* first) noexcept {
        Node* pairs = nullptr;
        while (first != nullptr) {
            Node* second = first->sibling;
            Node* rest = second != nullptr ? second->sibling : nullptr;
            Node* pair = meld(first, second);
            pair->sibling = pairs;
            pairs = pair;
            first = rest;
        }
        Node* root = nullptr;
        while (pairs != nullptr) {
            Node* pair = pairs;
            pairs = pair->sibling;
            pair->sibling = nullptr;
            root = meld(root, pair);
        }
        return root;
    }

    Node* root_ = nullptr;
};

}  // namespace ex::detail
