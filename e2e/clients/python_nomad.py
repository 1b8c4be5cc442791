"""Uses python-nomad as its own manual does. Arguments: the proxy's URL and Nomad's."""

import sys
import unittest
from typing import Any

import nomad
from nomad.api import exceptions

PROXY, DIRECT = (nomad.Nomad(address=url, timeout=60) for url in sys.argv[1:3])


def request(job_id: str, **task: object) -> dict[str, Any]:
    tasks = [{"Name": "web", "Driver": "docker", "Config": {"image": "web:1"}, **task}]
    groups = [{"Name": "api", "Tasks": tasks}]
    return {"Job": {"ID": job_id, "Meta": {"title": "Stuff"}, "TaskGroups": groups}}


class ThroughTheProxy(unittest.TestCase):
    def test_register_read_and_stop(self) -> None:
        reply = PROXY.job.register_job("good", request("good"))
        self.assertTrue(reply["EvalID"])
        self.assertIn("Stuff is a poor title", reply["Warnings"])
        self.assertEqual(["change", "warning"], sorted(n["severity"] for n in reply["notices"]))

        stored = PROXY.job.get_job("good")
        self.assertEqual("platform", stored["Meta"]["owner"])
        self.assertEqual(DIRECT.job.get_job("good")["TaskGroups"], stored["TaskGroups"])
        self.assertIn("good", PROXY.jobs)

        PROXY.job.deregister_job("good")
        self.assertTrue(DIRECT.job.get_job("good")["Stop"])

    def test_plan(self) -> None:
        plan = PROXY.job.plan_job("planned", request("planned"), diff=True)
        self.assertEqual("Added", plan["Diff"]["Type"])
        self.assertIn("Meta[owner]", [field["Name"] for field in plan["Diff"]["Fields"]])
        self.assertNotIn("planned", DIRECT.jobs)

    def test_denial(self) -> None:
        with self.assertRaises(exceptions.BadRequestNomadException) as caught:
            PROXY.jobs.register_job(request("denied", User="root"))
        self.assertIn("Stuff may not run as root", str(caught.exception))
        (error,) = caught.exception.nomad_resp.json()["errors"]
        self.assertEqual("group.api.task.web.user", error["field"])
        self.assertNotIn("denied", DIRECT.jobs)

    def test_validation(self) -> None:
        reply = PROXY.validate.validate_job(request("denied", User="root")).json()
        self.assertEqual(["Stuff may not run as root"], reply["ValidationErrors"])

    def test_nomads_errors_raise_what_they_would_without_the_proxy(self) -> None:
        raised = []
        for client in (DIRECT, PROXY):
            with self.assertRaises(exceptions.BaseNomadException) as caught:
                client.jobs.register_job(request("invalid", Resources={"CPU": -5}))
            self.assertIn("minimum CPU value is 1", str(caught.exception))
            raised.append(caught.exception)
        self.assertIs(type(raised[0]), type(raised[1]))
        (error,) = raised[1].nomad_resp.json()["errors"]
        self.assertEqual("/TaskGroups/0/Tasks/0/Resources/CPU", error["pointer"])

    def test_missing_job(self) -> None:
        with self.assertRaises(exceptions.URLNotFoundNomadException):
            PROXY.job.get_job("absent")
        self.assertNotIn("absent", PROXY.job)


if __name__ == "__main__":
    unittest.main(argv=sys.argv[:1])
