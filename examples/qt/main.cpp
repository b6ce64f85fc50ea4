#include <QApplication>

#include "prime_window.hpp"

int main(int count, char** arguments) {
    const QApplication application(count, arguments);
    ex::thread_pool pool;
    prime_window window(pool, 200, 250'000);
    window.show();
    return QApplication::exec();
}
