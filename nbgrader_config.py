import autograder

c = get_config()
autograder.configure(c)

c.CourseDirectory.course_id = "numgrade"
c.CourseDirectory.max_file_size = c.CourseDirectory.max_dir_size = 200_000  # kB
c.Execute.timeout = 20  # seconds of processor time for one cell or one hidden test
c.Grader.inputs_unchanged = True  # the first lesson states this rule

c.Totals.weights = {"0* 1[0-4]-*": 50, "15-final-project": 50}

# Deadlines and penalties: see docs/week.md.
# c.Lateness.timezone = "America/Toronto"
# c.Lateness.due = {"01-least-squares": "2027-01-15 23:59"}
# c.Lateness.percent_per_day = 10
