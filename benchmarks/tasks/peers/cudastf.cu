/* CUDASTF's stream back end. One context serves every run, and its data wrap device memory. */
#include "benchmarks/harness/cudastf.cuh"
#include "benchmarks/tasks/contender.h"
#include "benchmarks/tasks/peers/kernels.cuh"

namespace
{

class runner
{
  public:
    explicit runner(const board &words) : host(words.host)
    {
        for (uint32_t i = 0; i < words.count; i++)
            data.push_back(context.logical_data(stf::make_slice(&words.device[i].value, size_t{1}),
                                                stf::data_place::device(0)));
    }

    void run(const workload &tasks)
    {
        for (const step *task = tasks.steps; task < tasks.steps + tasks.count; task++) {
            if (task->source_count == 0)
                submit_alone(tasks.work, *task);
            else
                submit_from(tasks.work, *task);
        }
        wait_for(context);
    }

    void finalize()
    {
        context.finalize();
    }

  private:
    void submit_alone(work what, const step &task)
    {
        context.task(place, data[task.target].rw())->*[&](cudaStream_t stream, auto target) {
            if (what == WORK_EMPTY)
                apply_step(host, &task);
            else if (what == WORK_KERNEL)
                alone_kernel<<<1, 1, 0, stream>>>(target.data_handle(), task.salt);
            else
                slow_kernel<<<1, 1, 0, stream>>>(target.data_handle(), task.salt);
        };
    }

    void submit_from(work what, const step &task)
    {
        auto body = [&](cudaStream_t stream, auto a, auto b, auto c, auto target) {
            if (what == WORK_EMPTY)
                apply_step(host, &task);
            else
                from_kernel<<<1, 1, 0, stream>>>(a.data_handle(), b.data_handle(), c.data_handle(),
                                                 target.data_handle(), task.salt);
        };
        context.task(place, data[task.source[0]].read(), data[task.source[1]].read(),
                     data[task.source[2]].read(), data[task.target].rw())
                ->*body;
    }

    word *host;
    stf::stream_ctx context;
    stf::exec_place place = stf::exec_place::device(0); /* spares each task a cudaGetDevice */
    std::vector<stf::logical_data<stf::slice<uint64_t>>> data;
};

const char *open_runner(const board *words, void **state)
{
    return guarded([&] { *state = new runner(*words); });
}

const char *run_runner(void *state, const workload *tasks)
{
    return guarded([&] { static_cast<runner *>(state)->run(*tasks); });
}

const char *close_runner(void *state)
{
    std::unique_ptr<runner> self(static_cast<runner *>(state));
    return guarded([&] { self->finalize(); });
}

} // namespace

extern "C" const contender exported = {open_runner, run_runner, close_runner};
