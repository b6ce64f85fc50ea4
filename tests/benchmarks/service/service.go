// The workloads of service.cpp in Go. That file explains the arguments.
package main

import (
	"fmt"
	"log"
	"os"
	"runtime"
	"sort"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"time"
)

var width, room, rounds, extra int

func require(isRight bool) {
	if !isRight {
		log.Fatal("wrong result")
	}
}

func runAll(count int, task func(index int)) {
	var running sync.WaitGroup
	for index := 0; index < count; index++ {
		running.Add(1)
		go func(own int) {
			task(own)
			running.Done()
		}(index)
	}
	running.Wait()
}

func timeEachOf(units, tasks int, task func(index int)) []float64 {
	began := time.Now()
	runAll(tasks, task)
	return []float64{float64(time.Since(began)) / float64(units)}
}

func scramble(bits uint64, steps int) uint64 {
	for ; steps != 0; steps-- {
		bits ^= bits << 7
		bits ^= bits >> 9
	}
	return bits
}

type connection struct{ questions, answers chan uint64 }

func connect() connection { return connection{make(chan uint64, room), make(chan uint64, room)} }

func ask(link connection) {
	for round := 1; round <= rounds; round++ {
		link.questions <- uint64(round)
		require(<-link.answers != 0)
	}
}

// One timer serves for all the rounds, which is the cheapest way in Go.
func askWithTimeout(link connection) {
	limit := time.NewTimer(time.Minute)
	for round := 1; round <= rounds; round++ {
		link.questions <- uint64(round)
		limit.Reset(time.Minute)
		select {
		case answer := <-link.answers:
			require(limit.Stop() && answer != 0)
		case <-limit.C:
			require(false)
		}
	}
}

func converse(client func(connection)) []float64 {
	var links []connection
	for len(links) != width {
		links = append(links, connect())
	}
	return timeEachOf(width*rounds, 2*width, func(index int) {
		link := links[index/2]
		if index%2 == 0 {
			client(link)
			close(link.questions)
			return
		}
		for question := range link.questions {
			link.answers <- scramble(question, extra)
		}
	})
}

func gather(even, odd chan uint64, next func() uint64) []float64 {
	return timeEachOf(width*rounds, width+1, func(index int) {
		if index == width {
			for left := width * rounds; left != 0; left-- {
				require(next() == 1)
			}
			return
		}
		out := []chan uint64{even, odd}[index%2]
		for left := rounds; left != 0; left-- {
			out <- 1
		}
	})
}

func fanIn() []float64 {
	shared := make(chan uint64, room)
	return gather(shared, shared, func() uint64 { return <-shared })
}

func selectOfTwo() []float64 {
	even, odd := make(chan uint64, room), make(chan uint64, room)
	return gather(even, odd, func() (item uint64) {
		select {
		case item = <-even:
		case item = <-odd:
		}
		return item
	})
}

// The lock is a channel, because sync.Mutex does not serve its waiters in order, as the other two do.
func shareLock() []float64 {
	lock, counted := make(chan struct{}, 1), 0
	figures := timeEachOf(width*rounds, width, func(int) {
		for left := rounds; left != 0; left-- {
			lock <- struct{}{}
			counted++
			<-lock
		}
	})
	require(counted == width*rounds)
	return figures
}

func residentBytes() float64 {
	status, _ := os.ReadFile("/proc/self/status")
	_, rest, _ := strings.Cut(string(status), "VmRSS:")
	var kibibytes float64
	if _, err := fmt.Sscan(rest, &kibibytes); err != nil {
		log.Fatal("memory can be measured only on Linux")
	}
	return kibibytes * 1024
}

func sleepIdle() []float64 {
	pause, before, during := time.Duration(extra)*time.Millisecond, residentBytes(), make(chan float64, 1)
	time.AfterFunc(pause/2, func() { during <- residentBytes() })
	runAll(width, func(int) { time.Sleep(pause) })
	return []float64{(<-during - before) / float64(width)}
}

const wakerIsAway = time.Millisecond

func compute() {
	for began := time.Now(); time.Since(began) < wakerIsAway; {
	}
}

func block() {
	left := syscall.NsecToTimespec(int64(wakerIsAway))
	for syscall.Nanosleep(&left, &left) == syscall.EINTR {
	}
}

func wakeDelay(keepThread func()) []float64 {
	link := connect()
	var sent time.Time
	var delays []float64
	runAll(2, func(index int) {
		if index == 1 {
			for isTimed := range link.questions {
				if isTimed == 1 {
					delays = append(delays, float64(time.Since(sent)))
				}
				link.answers <- 0
			}
			return
		}
		for round := 0; round != rounds; round++ {
			time.Sleep(wakerIsAway)
			for left := extra * round / rounds; left != 0; left-- {
				link.questions <- 0
				<-link.answers
			}
			sent = time.Now()
			link.questions <- 1
			keepThread()
			<-link.answers
		}
		close(link.questions)
	})
	sort.Float64s(delays)
	return []float64{delays[len(delays)/2], delays[len(delays)*99/100]}
}

func main() {
	workloads := map[string]func() []float64{
		"requests":       func() []float64 { return converse(ask) },
		"deadlines":      func() []float64 { return converse(askWithTimeout) },
		"fan_in":         fanIn,
		"select":         selectOfTwo,
		"lock":           shareLock,
		"spawn":          func() []float64 { return timeEachOf(width, width, func(int) {}) },
		"idle":           sleepIdle,
		"wake_computing": func() []float64 { return wakeDelay(compute) },
		"wake_blocking":  func() []float64 { return wakeDelay(block) },
	}
	if len(os.Args) != 7 || workloads[os.Args[1]] == nil {
		log.Fatal("usage: service WORKLOAD THREADS WIDTH ROOM ROUNDS EXTRA")
	}
	number := func(index int) int {
		value, err := strconv.Atoi(os.Args[index])
		if err != nil {
			log.Fatal(err)
		}
		return value
	}
	runtime.GOMAXPROCS(number(2))
	width, room, rounds, extra = number(3), number(4), number(5), number(6)
	for _, figure := range workloads[os.Args[1]]() {
		fmt.Println(figure)
	}
}
