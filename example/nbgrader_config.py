import autograder

c = get_config()
autograder.configure(c)

c.CourseDirectory.course_id = "course"
c.Grader.inputs_unchanged = True  # the lesson states this rule
