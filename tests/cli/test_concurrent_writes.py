from concurrent.futures import ThreadPoolExecutor


def at_once(project, count, *argv):
    with ThreadPoolExecutor(count) as pool:
        results = list(pool.map(lambda _: project.spawn(*argv, "--json"), range(count)))
    assert [result.code for result in results] == [0] * count
    return [result.json for result in results]


def test_twenty_processes_lose_no_budget_update(project):
    epic_id = project.sound_epic()
    project.run("budget", "grant", epic_id, "18", "--reason", "One for each process")
    budgets = at_once(project, 20, "budget", "consume", epic_id)
    assert sorted(budget["consumed"] for budget in budgets) == list(range(1, 21))
    assert project.run("budget", "check", epic_id, "--json").json["remaining"] == 0


def test_epics_and_tasks_made_at_once_get_distinct_ids(project):
    project.run("init")
    assert len({epic["id"] for epic in at_once(project, 4, "epic", "create", "Search")}) == 4
    tasks = {task["id"] for task in at_once(project, 4, "task", "create", "sh-1", "Index")}
    assert tasks == set(project.run("epic", "show", "sh-1", "--json").json["tasks"])
    assert len(tasks) == 4
